"""Strangers' long visits through the daemon, to terminals with galleries of several sizes."""

from __future__ import annotations

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

from edge.capture.recording import REPLAY_FPS
from edge.config import Config, TerminalConfig
from edge.daemon.terminal import Terminal
from edge.errors import ModelError
from edge.liveness.judge import Judge
from edge.liveness.rates import Rate
from edge.operations.commission.presentations import evenly
from edge.pipeline import Examined, Pipeline
from edge.store import people, templates
from edge.store.database import open_database, transaction
from edge.store.events import Event
from edge.store.vault import Vault
from edge.values import Mode, Pair, Reason, Template
from export.datasets.faces import Face, first_of_each
from export.datasets.long_visits import LongVisit, long_visits
from export.datasets.prints import Prints
from export.datasets.simulated_pairs import SimulatedPairs
from export.evaluate.galleries import SIZES
from export.evaluate.table import bounded, table
from export.progress import progress

# Between visits, so that no terminal is still wary of the one before.
PAUSE_S = 120

Roll = list[tuple[str, list[Template]]]
"""Each enrolled person's name and templates."""


class SharedPipeline(Pipeline):
    """Several terminals see each pair, and only their galleries differ."""

    _last: tuple[Pair, Examined] | None = None

    def examine(self, pair: Pair, judges: Mapping[Mode, Judge], thorough: bool) -> Examined:
        if self._last is None or self._last[0] is not pair:
            self._last = pair, super().examine(pair, judges, thorough)
        return self._last[1]


def report(data: Path, config: Config, most: int) -> str:
    """`most` is the number of visits from each source."""
    pipeline, sources = SharedPipeline(config), defaultdict(list)
    for visit in long_visits(data, pipeline.detector):
        sources[visit.source].append(visit)
    rolls, rows = _rolls(data, Prints(pipeline.embedder)), []
    for source, visits in sources.items():
        chosen = evenly(visits, most)
        judged, grants = _play(chosen, rolls, config, pipeline)
        rates = [bounded(Rate(granted, judged["visits"])) for granted in grants]
        rows.append([source, f"{judged['visits']}/{len(chosen)}", f"{judged['frames']:,}", *rates])
    header = ["Strangers", "Visits that reached the matcher", "Their live frames"]
    header += [f"Granted: {len(roll):,} enrolled x {len(roll[0][1])}" for roll in rolls]
    return table(header, rows)


def _rolls(data: Path, prints: Prints) -> list[Roll]:
    def template(face: Face) -> Template:
        return Template("vis", dict(prints.probe(face).with_mirror_image), face.crop)

    photos = SimulatedPairs(data).faces("train", "vis")
    rolls = (list(first_of_each(photos, each).items())[:size] for size, each in SIZES)
    return [[(name, list(map(template, own))) for name, own in roll] for roll in rolls if roll]


def _play(
    visits: Sequence[LongVisit], rolls: list[Roll], config: Config, pipeline: Pipeline
) -> tuple[Counter[str], list[int]]:
    """What liveness let through, and the grants at each terminal."""
    judged: Counter[str] = Counter()
    events: list[list[Event]] = [[] for _ in rolls]
    clock = count()
    with ExitStack() as stack:
        terminals = [
            stack.enter_context(_terminal(roll, config, pipeline, heard))
            for roll, heard in zip(rolls, events, strict=True)
        ]
        for number, visit in enumerate(progress(visits, visits[0].source)):
            live = 0
            for frame in visit.frames(pipeline.detector):
                pair = Pair({visit.band: frame}, next(clock) / REPLAY_FPS + number * PAUSE_S)
                seen = [terminal.handle(pair) for terminal in terminals]
                if any(each.reason is Reason.ERROR for each in seen):
                    raise ModelError("A terminal denied for an error, so its count would flatter.")
                live += bool(seen[0].live)
            judged.update(frames=live, visits=int(live >= config.access.frames))
    return judged, [sum(e.details.get("decision") == "granted" for e in heard) for heard in events]


@contextmanager
def _terminal(
    roll: Roll, config: Config, pipeline: Pipeline, heard: list[Event]
) -> Iterator[Terminal]:
    """On a store of its own, with no door and no broker."""
    with tempfile.TemporaryDirectory() as folder:
        state, version = Path(folder), pipeline.bundle.embedding_version
        with open_database(state) as database, transaction(database):
            vault = Vault(state, database)
            for name, own in roll:
                person = people.add(database, name)
                for template in own:
                    templates.add(database, vault, person, template, version)
        own_config = Config(terminal=TerminalConfig(state=state), access=config.access)
        with Terminal(own_config, pipeline, heard.append, replayed=True).running() as terminal:
            yield terminal
