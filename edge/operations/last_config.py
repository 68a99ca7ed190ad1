"""The settings that the daemon last ran on, so that a typo cannot stop us from locking the door."""

from __future__ import annotations

import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from edge.config import Config, load_config
from edge.errors import ConfigError
from edge.files import replace_file

log = logging.getLogger(__name__)

FILE_NAME = ".last-config.json"


def keep_config(config: Config) -> None:
    with suppress(OSError):
        settings = config.model_dump_json(exclude_unset=True)
        replace_file(config.terminal.state / FILE_NAME, settings.encode())


def usable_config(path: Path | None) -> Config:
    """A file that cannot be read names no state folder, so this needs NIGHTGATE_STATE."""
    try:
        return load_config(path)
    except ConfigError as error:
        with suppress(OSError, ValueError):
            if state := os.environ.get("NIGHTGATE_STATE"):
                last = Config.model_validate(json.loads(Path(state, FILE_NAME).read_bytes()))
                log.warning("%s\nUsing the settings that the terminal last ran on.", error)
                return last
        raise
