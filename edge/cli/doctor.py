"""`nightgate doctor`."""

from __future__ import annotations

import json
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.shell import AsJson, printable

# Not `ConfigFile`, which opens an operator's database for writing.
File = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The configuration to check.")
]


def doctor(as_json: AsJson = False, config: File = None) -> None:
    """Check everything, and name the fix for each fault. Exits 1 if any check fails.

    It changes nothing, never unlocks, and is safe beside a running terminal.
    """
    from edge.daemon.doctor.run import examine

    counts = Counter[str]()
    for found in examine(config):
        counts[found.status] += 1
        status = found.status.upper() if found.status == "failed" else found.status
        message = f"\n{'':22}".join(map(printable, found.message.splitlines()))
        line = json.dumps(asdict(found)) if as_json else f"{status:8}{found.check:14}{message}"
        print(line, flush=True)
    if not as_json:
        print(f"\nFailed: {counts['failed']}. Warnings: {counts['warning']}.")
    raise typer.Exit(1 if counts["failed"] else 0)
