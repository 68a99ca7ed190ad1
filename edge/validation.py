"""Strict records for files that people edit, and plain sentences for what is wrong in them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from edge.errors import InputError

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


class Strict(BaseModel):
    """Refuses unknown keys: on a lock, a misspelt setting must not pass for a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, strict=True)


Record = TypeVar("Record", bound=Strict)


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
    """One line for each bad key."""
    return "\n".join(f"  {_explain_one(details, root)}" for details in error.errors())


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
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and BaseModel in getattr(kind, "__mro__", ()):
                yield from valid_keys(kind, f"{prefix}{name}.")
