"""The rows of a folder: one for each NAME/, or else for each ID.jpg."""

from __future__ import annotations

import re
from pathlib import Path

from edge.capture.photos import SUFFIXES, list_photos, name_order
from edge.errors import InputError
from edge.operations.import_people.row import Row
from edge.operations.people import clean_name

_LAYOUT = "Put each person's photos straight in FOLDER/NAME/, and name that FOLDER."


def read_folder(folder: Path) -> list[Row]:
    loose = [path for path in contents(folder) if path.suffix.lower() in SUFFIXES]
    if not (found := _subfolders(folder)):
        return [_row(path, path.stem) for path in loose]
    homeless = f"This photo is in nobody's folder. {_LAYOUT}"
    strays = [Row(path.name, problems=[homeless]) for path in loose if path.is_file()]
    return strays + [_row(path, path.name) for path in found]


def contents(folder: Path) -> list[Path]:
    """Less what macOS, Windows and Excel leave behind."""
    found = (path for path in folder.iterdir() if not re.match(r"[.$]|~\$|__MACOSX$", path.name))
    return sorted(found, key=name_order)


def _row(path: Path, called: str) -> Row:
    row = Row(path.name)
    try:
        # One word with a digit in it is an id, and anything else a name.
        if re.search(r"\d", name := clean_name(called)) and " " not in name:
            row.external_id = name
        else:
            row.name = name
        if path.is_dir() and (inner := _subfolders(path)):
            raise InputError(f"It holds another folder, {inner[0].name}. {_LAYOUT}")
        if path.is_dir() and not any(p.suffix.lower() in SUFFIXES for p in contents(path)):
            return row
        row.photos = list_photos(path) if path.is_dir() else [path]
    except (InputError, OSError) as error:
        row.problems.append(str(error))
    return row


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in contents(folder) if path.is_dir()]
