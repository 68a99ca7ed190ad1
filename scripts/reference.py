"""Writes the tables of docs/configuration.md, and docs/schemas.json, from the code."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from edge.config import Config
from edge.mqtt.schemas import schemas
from edge.validation import parts_of, section_in

DOCS = Path(__file__).resolve().parents[1] / "docs"
MARK = "<!-- scripts/reference.py writes the rest, from the descriptions in edge/config/. -->"
KINDS = {Path: "Path", bool: "`true`, `false`", str: "Text"}


def pages() -> dict[Path, str]:
    manual = DOCS / "configuration.md"
    names = defaultdict(list)
    for name, model in sections(Config):
        names[model].append(f"`[{name}]`")
    parts = [manual.read_text(encoding="utf-8").partition(MARK)[0] + MARK]
    parts += [f"## {' and '.join(names[model])}\n\n{table(model)}" for model in names]
    return {
        manual: "\n\n".join(parts) + "\n",
        DOCS / "schemas.json": json.dumps(schemas(), indent=1, sort_keys=True) + "\n",
    }


def sections(model: type[BaseModel], prefix: str = "") -> Iterator[tuple[str, type[BaseModel]]]:
    for name, field in model.model_fields.items():
        if section := section_in(field.annotation):
            yield prefix + name, section
            yield from sections(section, f"{prefix}{name}.")


def table(model: type[BaseModel]) -> str:
    rows = ["| Key | Default | Takes | Meaning |", "|---|---|---|---|"]
    for name, field in model.model_fields.items():
        if not field.description:
            raise ValueError(f"{model.__name__}.{name} has no description. Give its Field one.")
        rows.append(f"| `{name}` | {default(field)} | {takes(field)} | {field.description} |")
    return "\n".join(rows)


def default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    # A factory's value belongs to this machine. The description says how it is found.
    is_fixed = not field.default_factory and not isinstance(field.default, BaseModel | None)
    return f"`{json.dumps(field.default)}`" if is_fixed else ""


def takes(field: FieldInfo) -> str:
    if section_in(field.annotation):
        return "A section"
    parts = list(parts_of(field.annotation))
    choices = ", ".join(f"`{json.dumps(each)}`" for each in parts if isinstance(each, str | int))
    kind = choices or next((word for kind, word in KINDS.items() if kind in parts), "")
    if get_origin(field.annotation) is list:
        return f"A list of {kind.lower()}"
    low, high, longest = (bound(field, name) for name in ("ge", "le", "max_length"))
    if low:
        return f"{low} to {high}" if high else f"{low} or more"
    return f"{kind}, up to {longest} characters" if longest else kind


def bound(field: FieldInfo, name: str) -> str | None:
    limits = (getattr(each, name) for each in field.metadata if hasattr(each, name))
    return next((f"{Decimal(str(limit)).normalize():f}" for limit in limits), None)


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
