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


def forget_config(config: Config) -> None:
    with suppress(OSError):
        (config.terminal.state / FILE_NAME).unlink()


def config_in_force(path: Path | None) -> Config:
    """The file may have been edited since the daemon read it, and may no longer even load.

    One that does not names no state folder, which must then come from NIGHTGATE_STATE.
    """
    try:
        config = load_config(path)
    except ConfigError as error:
        if not ((state := os.environ.get("NIGHTGATE_STATE")) and (last := _kept(Path(state)))):
            raise
        log.warning("%s\nUsing the settings that the terminal last ran on.", error)
        return last
    last = _kept(config.terminal.state)
    return last if last and last.terminal == config.terminal else config


def _kept(state: Path) -> Config | None:
    with suppress(OSError, ValueError):
        return Config.model_validate(json.loads((state / FILE_NAME).read_bytes()))
    return None
