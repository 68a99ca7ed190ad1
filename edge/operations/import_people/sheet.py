"""The rows of a spreadsheet's CSV."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from edge.errors import InputError
from edge.operations.consent import Agreed
from edge.operations.dates import AmbiguousDateError, Order, order_of, read_date
from edge.operations.import_people import cells
from edge.operations.import_people.options import Options
from edge.operations.import_people.photo_paths import PhotoFinder
from edge.operations.import_people.row import Row
from edge.operations.import_people.table import Line, read_table
from edge.operations.people import clean_name

_DATES = ("valid from", "valid until", "consent", "consent date", "consent until")
_TERMS = ("groups", "card", "valid from", "valid until", "extra time")
_STANDING = ("suspended", "active", "status")


def read_sheet(path: Path, options: Options) -> tuple[list[Row], list[str]]:
    """With notes on how it was read."""
    lines, notes = read_table(path, options)
    if lines and _is_total(lines[-1]):
        notes.append(f"Line {lines.pop().number} is taken as a total, and ignored.")
    dates = (line.cells.get(column, "") for line in lines for column in _DATES)
    order, finder = options.dates or order_of(dates), PhotoFinder(path.parent, options.confined)
    rows = [_row(line, order, finder) for line in lines]
    _drop_shared_stand_ins(rows)
    return rows, notes


def _drop_shared_stand_ins(rows: list[Row]) -> None:
    """Staff\\john.jpg and Contractors\\john.jpg are not both the john.jpg that is here."""
    takers = defaultdict(set)
    for row in rows:
        for path in row.photos:
            takers[path].add((row.external_id, row.name, row.stand_ins.get(path)))
    for row in rows:
        for path in [path for path in row.stand_ins if len(takers[path]) > 1]:
            row.photos = [each for each in row.photos if each != path]
            row.missing_photos.append(
                f"There is no {row.stand_ins.pop(path)} here, and {path} may be another row's. "
                "Give its path from the list's folder."
            )


def _is_total(line: Line) -> bool:
    labels = {cells.word(line.cells.get(column, "")) for column in ("name", "id")}
    return bool(labels & {"total", "grand total", "summe"}) and not line.cells.get("photo")


def _row(line: Line, order: Order | None, finder: PhotoFinder) -> Row:
    row = Row(f"line {line.number}")
    filled = {column: cell for column, cell in line.cells.items() if not cells.is_empty(cell)}
    with _reading(row, "name"):
        row.name = _name(line.cells)
    with _reading(row, "id"):
        row.external_id = cells.read_id(filled["id"]) if "id" in filled else None
    row.own_id = filled.get("nightgate id")
    if line.problem:
        row.problems = [line.problem]
        _salvage_suspension(row, [line.cells, *line.shifted])
        return row
    for column in _TERMS:
        field = column.replace(" ", "_")
        with _reading(row, column):
            if column in filled:
                row.terms[field] = _term(column, filled, order)
            elif column in line.cells:
                row.left_empty.append(field)
    _read_suspension(row, line.cells)
    with _reading(row, "consent"):
        row.consent = _consent(filled, order)
    if "photo" in filled:
        row.photos, row.stand_ins, row.missing_photos = finder.find(filled["photo"])
    elif "photo" not in line.cells and row.external_id:
        row.photos, _, _ = finder.find(row.external_id)
    return row


@contextmanager
def _reading(row: Row, column: str) -> Iterator[None]:
    """So that one reading names all that is wrong with a row."""
    try:
        yield
    except AmbiguousDateError as error:
        row.problems.append(
            f"{column}: {error} Or give --dates day-first, month-first or year-first."
        )
    except InputError as error:
        is_named = str(error).startswith(column)
        row.problems.append(str(error) if is_named else f"{column}: {error}")


def _name(own: dict[str, str]) -> str:
    whole = own.get("name", "")
    first, middle, last = (own.get(f"{part} name", "") for part in ("first", "middle", "last"))
    # Beside only one of the parts, `Name` is the other, as in `Vorname;Name`.
    if whole and ((first and last) or (first or last) in whole):
        return clean_name(whole)
    return clean_name(f"{first or whole} {middle} {last or whole}")


def _term(column: str, filled: dict[str, str], order: Order | None) -> object:
    cell = filled[column]
    if column == "extra time":
        return cells.read_yes(cell)
    if column == "groups":
        return cells.read_groups(cell)
    if cells.is_no_limit(cell):
        return None
    if column == "card":
        return cells.read_card(cell, filled.get("facility", ""))
    return read_date(cell, order)


def _read_suspension(row: Row, own: dict[str, str]) -> None:
    """Any of the columns that says so suspends."""
    answers = []
    for column in _STANDING:
        if column in own and (column == "active" or not cells.is_empty(own[column])):
            with _reading(row, column):
                answers.append(cells.read_suspended(own[column], column))
    if answers:
        row.terms["suspended"] = row.may_suspend = any(answers)
    elif own.keys() & set(_STANDING):
        row.left_empty.append("suspended")


def _salvage_suspension(row: Row, readings: list[dict[str, str]]) -> None:
    """From a damaged line. `left` means it wherever it lies, but a yes may be another column's."""
    for column in readings[0].keys() & set(_STANDING):
        said, answers = [each[column] for each in readings], set()
        for cell in said:
            with suppress(InputError):
                answers.add(not cells.is_empty(cell) and cells.read_suspended(cell, column))
        row.may_suspend |= True in answers
        if answers == {True} or any(map(cells.says_inactive, said)):
            row.terms["suspended"] = True


def _consent(filled: dict[str, str], order: Order | None) -> Agreed | None:
    answer, given = filled.get("consent"), filled.get("consent date")
    if answer and cells.is_answer(answer) and not cells.read_yes(answer):
        raise InputError(
            "They have not agreed. Take them off the list, and if they are enrolled, erase them "
            "with `nightgate people remove`."
        )
    if answer and not cells.is_answer(answer):
        if not any(letter.isdigit() for letter in answer):
            raise InputError(f"{answer!r} is not yes, no or a date. Write one of those.")
        given = given or answer
    # A notice or a purpose may be filled down a whole column, and is nobody's yes.
    if not (answer or given):
        return None
    agreed = Agreed()
    if given:
        agreed["given"] = read_date(given, order, any_time=True)
    if until := filled.get("consent until"):
        is_open = cells.is_no_limit(until)
        agreed["until"] = None if is_open else read_date(until, order, any_time=True)
    if "consent notice" in filled:
        agreed["notice"] = filled["consent notice"]
    if "consent purpose" in filled:
        agreed["purpose"] = filled["consent purpose"]
    return agreed
