"""Finding the table in a CSV file, however a spreadsheet saved it."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from edge.errors import InputError
from edge.operations.import_people.columns import Headers
from edge.operations.import_people.options import Options
from edge.operations.import_people.row import MAX_ROWS
from edge.operations.spreadsheet import cell_text
from edge.validation import decode

MAX_BYTES, MAX_COLUMNS = 64_000_000, 1000
# A spreadsheet may save all of its 1,048,576 rows, or its 16,384 columns, however empty.
MAX_LINES, MAX_LINE_LENGTH, MAX_LINES_A_ROW = 1_100_000, 1_000_000, 200
HEADER_WITHIN, MAX_SHIFT, SAMPLE_BYTES = 50, 3, 64_000
SEPARATORS = ",;\t|"
_FILLING = SEPARATORS + '" \r\n\0'
# An empty row, or a line that is drawn across the table.
_RULE = re.compile(r"[-=_`]*")
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_LIST_SUFFIXES = re.compile(r"\.(xl[st][xmb]?|f?ods|numbers|gsheet|tsv|tab)", re.IGNORECASE)


@dataclass(frozen=True)
class Line:
    number: int
    cells: dict[str, str]
    """By our name for the column."""
    problem: str | None
    shifted: list[dict[str, str]]
    """With cells to spare, what the columns hold if those lie before them."""


@dataclass(frozen=True)
class _Record:
    number: int
    cells: list[str]
    is_misquoted: bool = False


def read_table(path: Path, options: Options) -> tuple[list[Line], list[str]]:
    """With notes on how it was read."""
    text, notes = _text(path, options.encoding)
    lines, headers = _lines(path, text), Headers(options.columns)
    separator, header = _find_header(path, lines, headers)
    positions = headers.positions(header.cells)
    if ignored := [c for at, c in enumerate(header.cells) if c and at not in positions.values()]:
        notes.append(f"Ignored columns: {', '.join(map(repr, ignored))}.")
    table = [
        Line(
            record.number,
            _by_column(record.cells, positions),
            _problem(record, header, separator),
            [
                _by_column(record.cells[shift:], positions)
                for shift in range(1, min(len(record.cells) - len(header.cells), MAX_SHIFT) + 1)
            ],
        )
        for record in islice(_records(lines, separator, header.number - 1), MAX_ROWS + 2)
        if record.cells != header.cells
    ]
    return table, notes


def is_list(path: Path) -> bool:
    """A workbook, or text in columns. A README is neither."""
    if path.suffix.lower() != ".txt" or not path.is_file():
        return bool(_LIST_SUFFIXES.fullmatch(path.suffix))
    with path.open("rb") as file:
        # Latin-1 takes any bytes, and UTF-16 less its NULs has the same tabs and headers.
        text = file.read(SAMPLE_BYTES).replace(b"\0", b"").decode("latin-1").lstrip("ÿþï»¿")
    lines = [line for line in text.splitlines() if line.strip()][:HEADER_WITHIN]
    records = (record for each in SEPARATORS for record in _records(lines, each, 0))
    has_header = any(Headers({}).score(record.cells) > 1 for record in records)
    return has_header or sum("\t" in line.strip() for line in lines) > max(1, len(lines) / 2)


def _by_column(cells: list[str], positions: dict[str, int]) -> dict[str, str]:
    return {column: "".join(cells[at : at + 1]) for column, at in positions.items()}


def _text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    with path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if content.startswith(_WORKBOOKS):
        raise InputError(f"{path} is a workbook or an archive. Save the sheet as CSV UTF-8.")
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES // 10**6} MB. Split the list.")
    try:
        other = codecs.lookup(encoding or "cp1252").name
    except LookupError as error:
        raise InputError(f"{encoding!r} is no encoding. Name one such as cp1251.") from error
    text, read_as = decode(content, other)
    if not text or read_as == "unicode":
        return text, []
    fix = "Save it as CSV UTF-8, or give its --encoding, such as cp1250, cp1251 or mac-roman."
    if read_as is None:
        raise InputError(f"{path} is neither UTF-8 nor {other} text. {fix}")
    sample = re.search(r"\w{0,20}[^\0-\x7f][\w ]{0,20}", text)
    if encoding or not sample:
        return text, []
    return text, [f"Read as Western European text, which gives {sample[0]!r}. Wrong? {fix}"]


def _lines(path: Path, text: str) -> list[str]:
    """Counted first, which is far quicker than reading their cells."""
    if max(text.count("\n"), text.count("\r")) > MAX_LINES:
        raise InputError(
            f"{path} has over {MAX_LINES:,} lines. Delete the empty ones, or split it."
        )
    lines = list(io.StringIO(text, newline=""))
    if max(map(len, lines), default=0) > MAX_LINE_LENGTH:
        raise InputError(f"{path} has a line of over {MAX_LINE_LENGTH:,} characters. Is it a list?")
    if sum(bool(line.strip(_FILLING)) for line in lines) > MAX_ROWS + HEADER_WITHIN:
        raise InputError(f"{path} lists over {MAX_ROWS:,} people, or filled lines. Split the list.")
    return lines


def _find_header(path: Path, lines: list[str], headers: Headers) -> tuple[str, _Record]:
    """The row near the top, and the separator, that give the most columns that we know."""
    top = lines[:HEADER_WITHIN]
    tried = [(each, row) for each in SEPARATORS for row in _records(top, each, 0)]
    if not tried:
        raise InputError(f"{path} is empty. Save the list again.")
    best = max(tried, key=lambda each: (headers.score(each[1].cells), -each[1].number))
    if headers.score(best[1].cells) < 2:
        raise InputError(
            f"{path} has no header row with `name` and `photo`. Head its columns so, or say which "
            'they are, as in --column "Mitarbeiter=name".'
        )
    return best


def _records(lines: Sequence[str], separator: str, start: int) -> Iterator[_Record]:
    """Those that hold something. An open quote spoils its own line, not the rest of the file."""

    def first_of(some: Iterator[str], strict: bool) -> tuple[list[str], int]:
        reader = csv.reader(some, delimiter=separator, skipinitialspace=True, strict=strict)
        return next(reader), reader.line_num

    while start < len(lines):
        try:
            end = min(start + MAX_LINES_A_ROW, len(lines))
            cells, length = first_of((lines[at] for at in range(start, end)), True)
            is_misquoted = False
        except csv.Error:
            line = lines[start].replace("\0", "")[: csv.field_size_limit()]
            # Only spaces after a closing quote, or a nickname in quotes, leave them paired.
            is_misquoted = line != lines[start] or line.count('"') % 2 == 1
            # The row is refused, but may still say who has left.
            cells, length = first_of(iter([line.replace('"', "") if is_misquoted else line]), False)
        # Fixed-width exports pad with NULs.
        cells = [cell_text(cell.strip("\0").strip()).strip() for cell in cells[:MAX_COLUMNS]]
        if not _RULE.fullmatch("".join(cells)):
            yield _Record(start + 1, cells, is_misquoted)
        start += length


def _problem(record: _Record, header: _Record, separator: str) -> str | None:
    if record.is_misquoted:
        return "A quotation mark is not closed, or the line is damaged. Type it again."
    named = max(at for at, cell in enumerate(header.cells, 1) if cell)
    # An unnamed column may hold remarks. Past the header's last, cells have shifted.
    if len(record.cells) > len(header.cells) and any(record.cells[named:]):
        return (
            f"It has {len(record.cells)} cells, and the header has {len(header.cells)}. "
            f"Put quotes around a cell that holds {separator!r}."
        )
    return None
