"""CSV that a spreadsheet shows as text, whatever users typed."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable

# Without it first in the file, Excel takes UTF-8 for the local code page.
BYTE_ORDER_MARK = "\ufeff"

# Apostrophes count, so that a text which begins with one comes back whole.
_FORMULA = re.compile(r"[\s']*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def csv_row(cells: Iterable[object]) -> str:
    """One line, with its end. Text that would run as a formula gets an apostrophe first."""
    line = io.StringIO()
    # All is quoted, since a spreadsheet may split at semicolons or tabs instead.
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(
        f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in cells
    )
    return line.getvalue()


def cell_text(cell: str) -> str:
    """Without what `csv_row`, or Excel's own ="0042", put around it to keep it text."""
    if quoted := re.fullmatch(r'="([^"]*)"', cell):
        return quoted[1]
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
