"""The stored people, ready to be searched."""

from __future__ import annotations

from collections import defaultdict

from edge.config import Config
from edge.errors import StoreError
from edge.matching.space import Space
from edge.pipeline import Pipeline
from edge.store import templates
from edge.store.database import Database, revision
from edge.store.lock import runs_another_model
from edge.store.vault import Vault
from edge.values import Enrolled

# How alike the people are is measured again once this share of them has changed.
REMEASURE_AFTER = 0.01


def load_enrolled(database: Database, config: Config, pipeline: Pipeline) -> list[Enrolled]:
    """After a change of model this first embeds everyone again, so that nobody is lost."""
    vault, version = Vault(config.terminal.state, database), pipeline.bundle.embedding_version
    if runs_another_model(config.terminal.state, version):
        raise StoreError(
            "The daemon is running another bundle's models. Restart it, and try again."
        )
    templates.remake_stale(database, vault, version, pipeline.embedder.steady)
    return templates.load(database, vault, version)


class Rolls:
    """Everyone's faces in memory. It follows the store by reading only those who changed."""

    def __init__(
        self, database: Database, config: Config, pipeline: Pipeline, space: Space | None = None
    ) -> None:
        self._pipeline, self._space, self._unmeasured = pipeline, space, 0
        self._vault = Vault(config.terminal.state, database)
        # Read first: whoever changes meanwhile is read again by `refresh`.
        self.revision, self._removals = revision(database), templates.removals(database)
        enrolled = load_enrolled(database, config, pipeline)
        self.gallery = pipeline.gallery(enrolled, space)
        self.rows: dict[str, list[Enrolled]] = defaultdict(list)
        """By the person's id."""
        self._note(enrolled)

    def refresh(self, database: Database) -> None:
        """Call it in a transaction, or a `snapshot`."""
        number, removals = revision(database), templates.removals(database)
        if number == self.revision:
            return
        version = self._pipeline.bundle.embedding_version
        added = templates.load(database, self._vault, version, since=self.revision)
        gone = {row.person.id for row in added if row.person.id in self.rows}
        if removals != self._removals:
            gone |= self.rows.keys() - templates.owners(database)
        gallery = self.gallery.changed(gone, added)
        for each in gone:
            del self.rows[each]
        self._note(added)
        self._unmeasured += len(gone) + len(added)
        if self._unmeasured > REMEASURE_AFTER * len(gallery):
            enrolled = [row for own in self.rows.values() for row in own]
            gallery = gallery.with_tails(self._pipeline.at_the_door(enrolled, self._space).tails)
            self._unmeasured = 0
        self.gallery, self.revision, self._removals = gallery, number, removals

    def _note(self, enrolled: list[Enrolled]) -> None:
        for row in enrolled:
            self.rows[row.person.id].append(row)
