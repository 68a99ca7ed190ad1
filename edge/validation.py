"""Files that people edit: their text, strict records, and plain sentences for what is wrong."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from edge.errors import InputError

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

MAX_EXPLAINED = 30


class Strict(BaseModel):
    """Refuses unknown keys: on a lock, a misspelt setting must not pass for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


Record = TypeVar("Record", bound=Strict)


def decode(
    content: bytes, legacy: str = "cp1252"
) -> tuple[str, Literal["unicode", "legacy"] | None]:
    """The text, and what it was read as. None means neither, so only its ASCII can be trusted."""
    # Only to spare the quick commands the library's slow import.
    if content.isascii():
        return content.decode(), "unicode"
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(content, user_encodings=["utf-8", legacy])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters:
        return text, None
    return text, "unicode" if used.startswith("utf") else "legacy" if used == legacy else None


def as_meant(value: object, annotation: object) -> object:
    """Spells keywords and quoted numbers as the record does. All else is left to be judged."""
    kinds = list(parts_of(annotation))
    if isinstance(value, dict) and (section := section_in(annotation)):
        wanted = {name: field.annotation for name, field in section.model_fields.items()}
        return {key: as_meant(each, wanted.get(key)) for key, each in value.items()}
    if isinstance(value, list):
        return [as_meant(each, annotation) if isinstance(each, str) else each for each in value]
    if not isinstance(value, str | int):
        return value
    word = unicodedata.normalize("NFKC", str(value)).strip().lower()
    for choice in (True, False) if bool in kinds else kinds:
        if isinstance(choice, str | int) and str(choice).lower() == word.removesuffix("."):
            return choice
    # No separators: "1,500" and a whole number's "1.500" mean different things in two countries.
    for kind, pattern in ((int, r"[0-9]{1,18}"), (float, r"[0-9]+(\.[0-9]+)?")):
        if isinstance(value, str) and kind in kinds and re.fullmatch(pattern, word):
            return kind(word)
    return value


def parts_of(annotation: object) -> Iterator[object]:
    """Itself, and every type, choice and constraint inside it."""
    yield annotation
    for inner in get_args(annotation):
        yield from parts_of(inner)


def section_in(annotation: object) -> type[BaseModel] | None:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and BaseModel in getattr(kind, "__mro__", ()):
            return kind
    return None


def revised(record: Record, changes: Mapping[str, object]) -> Record:
    """A copy with what a user typed, which is checked as the rest was."""
    try:
        return record.model_validate({**dict(record), **changes})
    except ValidationError as error:
        raise InputError(explain(error, type(record)).strip().removeprefix("file: ")) from error


def check_driver_keys(section: BaseModel, driver: str, keys: Sequence[str], required: int) -> None:
    """The section has the first few of its driver's `keys`, and none of another driver's."""
    for key in keys[:required]:
        if getattr(section, key) is None:
            raise ValueError(f"the {driver} driver needs the key `{key}`")
    if unused := sorted(section.model_fields_set - {"driver", *keys}):
        raise ValueError(
            f"the {driver} driver has no key `{unused[0]}`; it takes {', '.join(keys)}"
        )


def explain(error: ValidationError, root: type[BaseModel]) -> str:
    """One line for each of the first bad keys."""
    lines = [_explain_one(details, root) for details in error.errors()[:MAX_EXPLAINED]]
    if more := error.error_count() - len(lines):
        lines.append(f"And {more:,} more.")
    return "\n".join(f"  {line}" for line in lines)


def _explain_one(details: ErrorDetails, root: type[BaseModel]) -> str:
    key = ".".join(map(str, details["loc"]))
    message = details["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if details["type"] == "extra_forbidden":
        return f"{key}: unknown key. The nearest valid key is {_nearest_key(key, root)}."
    if details["type"] == "missing":
        return f"{key}: this key is required."
    if details["type"] == "model_type":
        return f"{key}: should be a section, written [{key}], with its keys below it."
    if details["type"] == "string_pattern_mismatch" and (allowed := _allowed_characters(message)):
        message = f"should hold only letters, digits and these: {' '.join(allowed)}"
    if not key or isinstance(details["input"], dict):
        return f"{key or 'file'}: {message}."
    return f"{key} = {details['input']!r}: {message}."


def _allowed_characters(message: str) -> str | None:
    found = re.search(r"\^\[A-Za-z0-9(.+)\]\+\$", message)
    return found[1] if found else None


def _nearest_key(key: str, root: type[BaseModel]) -> str:
    def closeness(valid: str) -> float:
        # The last part counts most, so that a right key in the wrong section is found.
        last_parts = (key.lower().rpartition(".")[2], valid.rpartition(".")[2])
        whole = difflib.SequenceMatcher(None, key.lower(), valid).ratio()
        return whole + 1.5 * difflib.SequenceMatcher(None, *last_parts).ratio()

    return max(valid_keys(root), key=closeness)


def valid_keys(model: type[BaseModel], prefix: str = "") -> Iterator[str]:
    """Every section and key of `model`, dotted."""
    for name, field in model.model_fields.items():
        yield prefix + name
        if section := section_in(field.annotation):
            yield from valid_keys(section, f"{prefix}{name}.")
