"""Every check on single pictures or pairs, with no door and no evidence over time."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from edge.capture.photos import read_photo
from edge.capture.recording import paired_photos
from edge.config import Config
from edge.errors import InputError
from edge.operations.admission import Conditions, objection
from edge.operations.clock import trusted_by
from edge.operations.latches import in_force
from edge.operations.site import load_site
from edge.pipeline import Pipeline
from edge.store import terms
from edge.store.database import open_database
from edge.values import Band, Observation, Pair, Reason


def inspect_pictures(
    config: Config, sources: Mapping[Band, Path]
) -> Iterator[tuple[dict[Band, Path], Observation | InputError]]:
    """Each source is a picture or a folder. One unreadable file does not stop the rest."""
    groups = paired_photos(sources)
    pipeline = Pipeline(config)
    with open_database(config.terminal.state) as database:
        site, _ = load_site(database, config, pipeline)
        stored, is_trusted = terms.changed_since(database, -1), bool(trusted_by(database, config))
        conditions = Conditions(terms.rules(database), in_force(database), is_trusted)
    for paths in groups:
        try:
            pair = Pair({band: read_photo(path) for band, path in paths.items()}, 0.0)
        except InputError as error:
            yield paths, error
            continue
        seen = pipeline.observe(pair, site, thorough=True)
        if seen.reason is Reason.MATCH and seen.person:
            own = terms.parse(stored[seen.person.id])
            seen = replace(seen, reason=objection(config, conditions, own) or seen.reason)
        yield paths, seen
