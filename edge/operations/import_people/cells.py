"""Reading the value in one cell."""

from __future__ import annotations

import re
import unicodedata

from edge.access.rules import Terms
from edge.errors import InputError
from edge.operations.people import clean_name
from edge.store.spelling import plain_words
from edge.validation import revised

# Not `none`, by which a list may well mean no access at all.
ANY_DOOR = "any door"

_YES = {"yes", "y", "true", "t", "1", "1 0", "x", "on", "✓", "✔", "checked"}
_YES |= {"ja", "j", "wahr", "oui", "vrai", "si", "sim", "verdadero"}
_NO = {"no", "n", "false", "f", "0", "0 0", "off", "none", "unchecked"}
_NO |= {"nein", "nee", "falsch", "non", "faux", "nao", "falso"}
_ACTIVE = {"active", "enabled", "employed", "current", "valid", "aktiv", "actif", "activo"}
_INACTIVE = {"inactive", "suspended", "disabled", "blocked", "revoked", "terminated", "left"}
_INACTIVE |= {"leaver", "former", "retired", "resigned", "expired", "on leave", "locked", "lost"}
_INACTIVE |= {"inaktiv", "gesperrt", "inactif", "suspendu", "inactivo"}
_ERROR = "#(#+|N/A|[A-Z/0]+[!?])"
_FILLERS = {"", "n a", "null", "nan"}
_NO_LIMIT = {"none", "never", "unlimited", "permanent", "indefinite", "no expiry"}


def word(cell: str) -> str:
    return " ".join(plain_words(cell))


def is_empty(cell: str) -> bool:
    """Also a dash, or N/A. A spreadsheet's #N/A and #### are errors, not blanks."""
    return word(cell) in _FILLERS and not re.search("[#?*+]", cell)


def is_no_limit(cell: str) -> bool:
    return word(cell) in _NO_LIMIT


def is_answer(cell: str) -> bool:
    return word(cell) in _YES | _NO


def read_yes(cell: str) -> bool:
    if not is_answer(cell):
        raise InputError(f"{cell!r} is neither yes nor no. Write one of those.")
    return word(cell) in _YES


def says_inactive(cell: str) -> bool:
    return word(cell) in _INACTIVE


def read_suspended(cell: str, column: str) -> bool:
    if is_empty(cell):
        raise InputError("An empty cell may be a box that is not ticked. Write yes or no.")
    if word(cell) in _ACTIVE | _INACTIVE:
        return says_inactive(cell)
    if column == "status":
        raise InputError(
            f"{cell!r} is neither active nor suspended. Write one of those, or rename the column "
            "if it means something else."
        )
    return read_yes(cell) == (column == "suspended")


def read_groups(cell: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in re.split(r"[,;\n]", cell) if name.strip())


def is_garbled(name: str) -> bool:
    """A spreadsheet's error, or letters that it could not save in its code page."""
    return bool(re.search(rf"^{_ERROR}$|\?[?\w]|\ufffd", name))


def read_id(cell: str) -> str:
    # 2.345E+03 has kept all its digits, and 1.23457E+11 has not.
    if (found := re.fullmatch(r"(\d)[.,](\d+)E\+(\d\d?)", cell)) and len(found[2]) == int(found[3]):
        return found[1] + found[2]
    if re.fullmatch(rf"\d([.,]\d+)?E\+\d+|{_ERROR}", cell):
        raise InputError(
            f"The spreadsheet made {cell!r} of it. Format the column as text, and type it again."
        )
    # A script's 42.0, and the apostrophe with which '0042 is typed as text.
    return clean_name(re.sub(r"^'(\d+)$|^(\d+)\.0$", r"\1\2", cell))


def read_card(cell: str, facility: str) -> str | None:
    card = unicodedata.normalize("NFKC", read_id(cell))
    if re.fullmatch(r"\d{1,3}[, ]\d{3}", card):
        whole, apart = re.sub(r"\D", "", card), re.sub(r"\D", ":", card)
        raise InputError(f"{cell!r} may be {whole} or {apart}. Write it as one of those.")
    card = card if is_empty(facility) else f"{read_id(facility)}:{card}"
    return revised(Terms(), {"card": card}).card
