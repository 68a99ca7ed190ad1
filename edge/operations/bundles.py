"""Installing a bundle on a terminal, and going back to the one before."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

from edge.bundle import installed
from edge.bundle.loader import Bundle
from edge.bundle.manifest import FILE_NAME
from edge.config import Config
from edge.errors import ConfigError, InputError, StoreError
from edge.files import replace_file, write_folder
from edge.operations.audit import audit
from edge.pipeline import Pipeline
from edge.store.database import open_database, transaction


def install(config: Config, source: Path) -> str:
    """Nothing changes unless every model runs here. Returns the bundle's name."""
    _refuse_if_configured(config)
    files = Bundle(config.models.folder, source).files()
    state, name = config.terminal.state, hashlib.sha256(files[FILE_NAME]).hexdigest()[:12]
    Pipeline(config.with_bundle(source))
    # The transaction also keeps two installers apart.
    with open_database(state) as database, transaction(database):
        choice, target = installed.read_choice(state), state / installed.FOLDER / name
        try:
            if target.exists():
                for file, content in files.items():
                    replace_file(target / file, content)
            else:
                write_folder(target, files)
            if choice[0] != name:
                audit(database, config, "bundle_installed", bundle=name)
                _choose(state, [name, choice[0]])
        except OSError as error:
            raise StoreError(
                f"Cannot write {target}: {error.strerror}. Free some space, and try again."
            ) from error
    return name


def roll_back(config: Config) -> str:
    """Returns the name of the bundle that is in use again. A second rollback undoes the first."""
    _refuse_if_configured(config)
    state = config.terminal.state
    with open_database(state) as database, transaction(database):
        current, *earlier = installed.read_choice(state)
        if not earlier:
            raise InputError(f"No bundle was installed in {state}, so there is none to go back to.")
        if folder := installed.folder_of(state, earlier[0]):
            Bundle(config.models.folder, folder).files()
        audit(database, config, "bundle_rolled_back", bundle=earlier[0])
        _choose(state, [earlier[0], current])
    return earlier[0]


def _choose(state: Path, choice: list[str]) -> None:
    """Then drops every other bundle, and whatever an interrupted install left."""
    replace_file(state / installed.FOLDER / installed.CHOICE, "\n".join(choice).encode())
    for path in (state / installed.FOLDER).iterdir():
        if path.is_dir() and path.name not in choice:
            shutil.rmtree(path, ignore_errors=True)


def _refuse_if_configured(config: Config) -> None:
    if config.models.bundle:
        raise ConfigError(
            "The configuration names a bundle, which overrides any that is installed. Remove the "
            "key `bundle` from [models] first."
        )
