"""Moving the configuration and secrets from the boot partition, where anyone can read them."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from pathlib import Path

from edge.config import config_text, load_config
from edge.errors import ConfigError, InputError, NightgateError
from edge.files import replace_file

from . import identity
from .system import System, remove

log = logging.getLogger(__name__)

# Raspberry Pi OS mounts the boot partition at the first. A Jetson has only a folder.
BOOT_PARTITIONS = ("boot/firmware", "boot")
FOLDER, TAKEN, REPORT = "nightgate", "nightgate-taken", "nightgate-report.txt"
MAX_FILES, MAX_BYTES = 200, 20_000_000
LITTER = ("._", ".DS_Store", "Thumbs.db", "desktop.ini")


def take_in(system: System) -> None:
    """The report is for an installer who has no login, and can only read the card."""
    for boot in (system.root / place for place in BOOT_PARTITIONS):
        _wipe(boot / TAKEN)
        if not (boot / FOLDER).is_dir():
            continue
        try:
            files = _read(system, boot / FOLDER)
        except (NightgateError, OSError) as error:
            _report(boot, f"Nothing was taken, so the secrets are still on this card.\n{error}")
            raise
        for name, content in files.items():
            (system.settings / name).parent.mkdir(parents=True, exist_ok=True)
            replace_file(system.settings / name, content)
        os.sync()
        # Renamed first, or a power cut would leave wiped files to be taken in at the next boot.
        (boot / FOLDER).rename(boot / TAKEN)
        os.sync()
        names = [str(name) for name in files if (boot / TAKEN / name).exists()]
        _wipe(boot / TAKEN)
        _report(
            boot,
            f"Terminal {_present_id(system) or '(not configured)'} took these files, and removed "
            f"them from this partition: {', '.join(names) or 'none'}",
        )


def _read(system: System, folder: Path) -> dict[Path, bytes]:
    """Raises unless all of it can be used, so that a mistake never replaces what works."""
    paths = [path for path in _files(folder) if not path.name.startswith(LITTER)]
    if len(paths) > MAX_FILES or sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(
            f"{folder} has over {MAX_FILES} files or {MAX_BYTES:,} bytes. It is for the "
            "configuration and its secrets alone."
        )
    files = {path.relative_to(folder): path.read_bytes() for path in paths}
    config = Path(system.config.name)
    if config in files:
        _check(system, folder, set(files))
        text = config_text(folder / config)
        if not identity.id_in(text):
            text = identity.with_id(text, _present_id(system) or identity.new_id(system))
        if system.config.exists() and (old := system.config.read_bytes()) != text.encode():
            # Ahead of the new one, so that it is written first.
            files = {Path(f"{config}.replaced"): old} | files
        files[config] = text.encode()
    elif misnamed := [name for name in files if config.name in str(name).lower()]:
        raise InputError(f"Rename {folder / misnamed[0]} to {folder / config}.")
    return files


def _check(system: System, folder: Path, brought: set[Path]) -> None:
    config = load_config(folder / system.config.name)
    if not config.cameras.fitted:
        raise InputError(
            f"{folder / system.config.name} has no camera. It replaces the whole configuration, "
            "so add this terminal's [cameras] and [door] to it."
        )
    sections = [keys for keys in config.model_dump().values() if isinstance(keys, dict)]
    for path in (path for keys in sections for key, path in keys.items() if key.endswith("_file")):
        # Only the unit knows a variable such as $CREDENTIALS_DIRECTORY.
        if path is None or "$" in str(path):
            continue
        homes = (folder, system.inside(system.settings))
        name = next((path.relative_to(home) for home in homes if path.is_relative_to(home)), path)
        if name not in brought and not (system.settings / name).exists():
            raise InputError(f"The configuration names {name}, which is missing. Add that file.")


def _present_id(system: System) -> str | None:
    with suppress(ConfigError):
        return identity.id_in(config_text(system.config))
    return None


def _wipe(folder: Path) -> None:
    """Deleting alone would leave the secrets to any undelete tool."""
    for path in _files(folder):
        with path.open("r+b") as file:
            file.write(bytes(path.stat().st_size))
            file.flush()
            os.fsync(file.fileno())
    remove(folder)


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())


def _report(boot: Path, text: str) -> None:
    log.info("%s", text)
    replace_file(boot / REPORT, f"{text}\n".encode())
