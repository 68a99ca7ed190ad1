"""One entry of a list, wherever it was read from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import cast

from edge.capture.photos import digest_of
from edge.errors import InputError
from edge.operations.consent import Agreed

MAX_ROWS = 200_000


@dataclass
class Row:
    where: str
    name: str = ""
    """Empty if only an id is known, as of 0042.jpg."""
    external_id: str | None = None
    own_id: str | None = None
    terms: dict[str, object] = field(default_factory=dict)
    """The fields of `Terms` that it sets."""
    left_empty: list[str] = field(default_factory=list)
    """Those that have a column, and an empty cell."""
    may_suspend: bool = False
    """Its terms suspend them, or its cells have shifted and one of them may."""
    consent: Agreed | None = None
    photos: list[Path] = field(default_factory=list)
    stand_ins: dict[Path, str] = field(default_factory=dict)
    """Those that were found by the end of another computer's path, with that path."""
    missing_photos: list[str] = field(default_factory=list)
    """Why each that it names cannot be found."""
    problems: list[str] = field(default_factory=list)
    """Any of these refuses the row."""

    @property
    def label(self) -> str:
        return self.name or self.external_id or ""

    @property
    def groups(self) -> tuple[str, ...]:
        return cast(tuple[str, ...], self.terms.get("groups", ()))

    @property
    def details(self) -> object:
        """What two rows of one person must agree on."""
        return self.name.casefold(), self.terms, self.consent

    @cached_property
    def digests(self) -> dict[Path, str]:
        """Of the photos that can be read. The others join `missing_photos`."""
        found = {}
        for path in self.photos:
            try:
                found[path] = digest_of(path)
            except InputError as error:
                self.missing_photos.append(str(error))
        return found
