"""The stored people, ready to be searched."""

from __future__ import annotations

from edge.config import Config
from edge.errors import StoreError
from edge.pipeline import Pipeline
from edge.store import templates
from edge.store.database import Database
from edge.store.lock import runs_another_model
from edge.store.vault import Vault
from edge.values import Enrolled


def load_enrolled(database: Database, config: Config, pipeline: Pipeline) -> list[Enrolled]:
    """After a change of model this first embeds everyone again, so that nobody is lost."""
    vault, version = Vault(config.terminal.state, database), pipeline.bundle.embedding_version
    if runs_another_model(config.terminal.state, version):
        raise StoreError(
            "The daemon is running another bundle's models. Restart it, and try again."
        )
    templates.remake_stale(database, vault, version, pipeline.embedder.steady)
    return templates.load(database, vault, version)
