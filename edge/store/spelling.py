"""Text as someone might type it from memory."""

from __future__ import annotations

import re
import unicodedata

_ACCENTS = dict.fromkeys(range(0x300, 0x370))


def plain(text: str) -> str:
    """Without letter case, accents or full-width forms."""
    bare = unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS)
    return unicodedata.normalize("NFC", bare)


def plain_words(text: str) -> list[str]:
    """Nor the punctuation between them."""
    return [word for word in re.split(r"[\s!-/:-@\[-`{-~\u2010-\u201f]+", plain(text)) if word]
