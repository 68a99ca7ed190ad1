"""What both commands share: the --config option, logging, and how errors end the process."""

from __future__ import annotations

import io
import logging
import os
import resource
import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from edge.cli.fleet_push import sync_afterwards
from edge.errors import InputError, NightgateError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)

ConfigFile = Annotated[
    Path | None,
    typer.Option(
        "--config",
        metavar="FILE",
        callback=sync_afterwards,
        help="The configuration. Default: /etc/nightgate/nightgate.toml, if it exists.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def new_app(summary: str) -> typer.Typer:
    # A pretty traceback would print local variables, which may hold faces.
    return typer.Typer(
        help=summary,
        no_args_is_help=True,
        context_settings={"help_option_names": ["-h", "--help"]},
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run_app(app: typer.Typer) -> None:
    # Safety rule 8: a core dump would hold faces and the key.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may hold letters that the locale lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    _quieten_libraries()
    logging.basicConfig(format="%(message)s", level=logging.ERROR)
    for package in ("edge", "export"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Being stopped must unwind as Ctrl-C does, or a relay would stay on.
    for number in STOP_SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _interrupt)
    try:
        app()
    except NightgateError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"Error: {error}. Check that path, and the disk.", file=sys.stderr)
        sys.exit(2)


def printable(text: str) -> str:
    """For text from another machine, whose control characters could rewrite the screen."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def prompt(text: str) -> str:
    print(text, file=sys.stderr, flush=True)
    if not (line := sys.stdin.readline()):
        raise InputError("This needs someone at the keyboard. Run it in a terminal.")
    return line.strip()


def never_suspend() -> None:
    """Ctrl-Z in mid-pulse would hold the door open."""
    signal.signal(signal.SIGTSTP, signal.SIG_IGN)


def _interrupt(_number: int, _frame: object) -> None:
    # Once only: a second signal would cut short the unwinding that locks the door.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _quieten_libraries() -> None:
    """Their own complaints would only repeat ours, less clearly. Read when they are imported."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    # JetPack 6 has Python 3.10 and no other, so its users can do nothing about this.
    warnings.filterwarnings("ignore", "ai-edge-litert support for Python", FutureWarning)
