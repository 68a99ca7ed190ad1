"""The work that kills.py interrupts, and what must be true of the store afterwards."""

from __future__ import annotations

import itertools
import shutil
import sqlite3
import time
import zlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import cv2
import numpy as np
from rig import Relay, admit_ada, configure, join_fleet, visit, wait_until

from edge.config import Config
from edge.daemon.desk import Desk
from edge.daemon.link import Link
from edge.daemon.terminal import Terminal
from edge.demo.visits import SCRIPTS, act_out
from edge.fleet import sealing, topics
from edge.fleet.messages import Progress
from edge.matching.embed import unit_length
from edge.mqtt.operator import as_operator, retained
from edge.mqtt.sync import sync
from edge.operations.enrol import enrol, read_templates
from edge.operations.import_people.options import Options
from edge.operations.import_people.plan import plan_import
from edge.operations.import_people.run import run_import
from edge.operations.people import erase, list_people, remove_person
from edge.pipeline import Pipeline
from edge.simulate.people import HOPPER
from edge.store import events, fleet_copy, people, templates, wipe
from edge.store.database import FILE_NAME, KEY_NAME, SCHEMA, open_database, transaction
from edge.store.vault import Vault
from edge.values import Band, Image, Template

CROP = 48


class MadeUpFaces(Pipeline):
    """Takes each small picture of noise for another person, with a random embedding."""

    def template(self, photo: Image, label: str, band: Band | None = None) -> Template:
        if len(photo) > CROP:
            return super().template(photo, label, band)
        mean = self.space.mean_face
        own = np.random.default_rng(zlib.crc32(photo.tobytes())).normal(size=len(mean))
        return Template("vis", {"vis": unit_length(own) + mean}, photo)


def noise(name: str) -> Image:
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    return rng.integers(0, 256, (CROP, CROP, 3), np.uint8)


def names_in(config: Config) -> set[str]:
    return {each.name for each in list_people(config)}


class Workload(ABC):
    """One store lives through all the rounds."""

    def __init__(self, stack: ExitStack, folder: Path, pipeline: Pipeline) -> None:
        self.folder, self.pipeline, self.config = folder, pipeline, configure(folder)
        self.kept, self.gone, self.notes = set[str](), set[str](), Counter[str]()
        self.new: list[str] = []
        self.set_up(stack)

    def set_up(self, stack: ExitStack) -> None:  # noqa: B027
        """Once."""

    def prepare(self, number: int) -> None:
        self.new = [f"Person {number:04}x{each:02}" for each in range(8)]

    @abstractmethod
    def work(self) -> Iterator[str]:
        """In the victim. Yields an empty text as it begins, and then each thing that it reports."""

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        state = self.config.terminal.state
        with open_database(state) as database:
            yield from {row for (row,) in database.execute("PRAGMA integrity_check")} - {"ok"}
            yield from map(str, database.execute("PRAGMA foreign_key_check"))
            vault, listed = Vault(state, database), people.listing(database)
            for each in listed:
                if not templates.photos_of(database, vault, each.person):
                    yield f"{each.name} has no face"
        names = {each.name for each in listed}
        yield from (f"{name} is lost" for name in self.kept - names)
        yield from (f"{name} is back" for name in self.gone & names)

    def add(self, config: Config, names: list[str], events_each: int = 0) -> None:
        state, model = config.terminal.state, self.pipeline.bundle.embedding_version
        with open_database(state) as database, transaction(database):
            vault = Vault(state, database)
            for name in names:
                person, face = people.add(database, name), self.pipeline.template(noise(name), name)
                templates.add(database, vault, person, face, model)
                for _ in range(events_each):
                    events.append(database, events.Event("door", {"reason": "x"}, person), False)


class Enrolment(Workload):
    def work(self) -> Iterator[str]:
        yield ""
        for name in self.new:
            made = {name: self.pipeline.template(noise(name), name)}
            yield enrol(self.config, self.pipeline, name, made).person.name

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        self.kept.update(acknowledged)
        return super().flaws(acknowledged, is_finished)


class Import(Workload):
    """With --sync, so each list suspends the last one's people. Each also has an erased person."""

    def set_up(self, stack: ExitStack) -> None:
        self._suspended = set[str]()
        self.add(self.config, ["Erased"])
        self.gone.add(remove_person(self.config, "Erased").name)

    def prepare(self, number: int) -> None:
        super().prepare(number)
        for name in (names := ["Erased", *self.new]):
            cv2.imwrite(str(self.folder / f"{name}.png"), noise(name))
        rows = "".join(f"{name},{name}.png\n" for name in names)
        (self.folder / "list.csv").write_text(f"name,photo\n{rows}")

    def work(self) -> Iterator[str]:
        plan = plan_import(self.config, self.folder / "list.csv", Options(sync=True))
        yield ""
        for result in run_import(self.config, plan, self.pipeline):
            yield f"{result.outcome} {result.name}"

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        for outcome, name in (line.split(" ", 1) for line in acknowledged):
            {"added": self.kept, "suspended": self._suspended}.get(outcome, set()).add(name)
        yield from super().flaws(acknowledged, is_finished)
        active = {each.name for each in list_people(self.config) if not each.terms.suspended}
        yield from (f"{name} is resumed" for name in self._suspended & active)
        if is_finished and active != set(self.new):
            yield "the store differs from the list"


class Erasure(Workload):
    """Each has more events than one step unlinks, and the wipe writes into the file itself."""

    def prepare(self, number: int) -> None:
        super().prepare(number)
        self.add(self.config, self.new[:3], events_each=300)
        self.kept.add(self.new[0])
        self._due = sorted(names_in(self.config) - self.kept)[:3]

    def work(self) -> Iterator[str]:
        yield ""
        yield from (remove_person(self.config, name).name for name in self._due)

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        self.gone.update(acknowledged)
        files = b"".join(path.read_bytes() for path in self.config.terminal.state.iterdir())
        yield from (f"{name} left traces" for name in acknowledged if name.encode() in files)
        with open_database(self.config.terminal.state) as database:
            self.notes["kills with a wipe unfinished"] += wipe.is_owed(database)
            wipe.wipe(database, "They are")
        yield from super().flaws(acknowledged, is_finished)


class FleetSync(Workload):
    """The operator sends to a real broker, and then the terminal takes in what it sent."""

    def set_up(self, stack: ExitStack) -> None:
        self._operator, self.config, _ = join_fleet(stack, self.folder)
        self._revoked = set[str]()

    def prepare(self, number: int) -> None:
        super().prepare(number)
        with open_database(self._operator.terminal.state) as database, transaction(database):
            for each in people.listing(database)[::4]:
                erase(database, self._operator, each.person)
                self._revoked.add(each.name)
        self.add(self._operator, self.new)

    def work(self) -> Iterator[str]:
        terminal = Terminal(self.config, self.pipeline, lambda _: None, replayed=False)
        wanted = names_in(self._operator)
        yield ""
        sync(self._operator)
        assert self.config.mqtt
        Link(self.config.mqtt, Desk(terminal), self.pipeline).start()
        wait_until(lambda: names_in(self.config) == wanted, "the operator's list")
        yield "in step"

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        yield from super().flaws(acknowledged, is_finished)
        self.gone |= self._revoked - names_in(self.config)
        with as_operator(self._operator) as (master, connection):
            yield from {row for (row,) in master.database.execute("PRAGMA quick_check")} - {"ok"}
            reports = list(retained(connection, [topics.of("gate", "progress")]))
        with open_database(self.config.terminal.state) as database:
            stored = fleet_copy.index_versions(database)
        for report in reports:
            if any(map(int.__gt__, sealing.parse(Progress, report.payload).indexes, stored)):
                yield "an index that it reported as applied is lost"


class Grants(Workload):
    """Simulated visits of one who is enrolled and one who was erased. A restart follows each."""

    def set_up(self, stack: ExitStack) -> None:
        self._relay = Relay(stack, self.folder)
        self.config = configure(self.folder, self._relay.section)
        admit_ada(self.config, self.pipeline)
        enrol(self.config, self.pipeline, "Ben", read_templates(self.pipeline, [HOPPER]))
        self.kept, self.gone = {"Ada"}, {remove_person(self.config, "Ben").name}
        self._ada, self._ben = (list(act_out(s, self.pipeline.detector)) for s in SCRIPTS[1:3])

    def work(self) -> Iterator[str]:
        with Terminal(self.config, self.pipeline, lambda _: None, True).running() as terminal:
            clock = itertools.count(0, 1 / 15)
            yield ""
            for film in (self._ada, self._ben, self._ada, self._ada):
                if visit(terminal, film[:4], clock) and film is self._ben:
                    raise AssertionError("An erased person was let in.")
                yield str(self._logged())

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        yield from super().flaws(acknowledged, is_finished)
        if acknowledged and self._logged() < int(acknowledged[-1]):
            yield "a grant that had been read from the log is lost"
        pulses = self.notes["pulses"] = self._relay.pulses()
        self.notes["pulses logged"] = self._logged()
        self.notes["kills in mid-pulse"] += self._relay.is_on
        with Terminal(self.config, self.pipeline, lambda _: None, True).running():
            time.sleep(0.05)
        if self._relay.pulses() != pulses or self._relay.is_on:
            yield "the restart unlocked, or left the relay on"

    def _logged(self) -> int:
        with open_database(self.config.terminal.state) as database:
            query = "SELECT count(*) FROM events WHERE json_extract(details, '$.unlocked')"
            return int(database.execute(query).fetchone()[0])


class Migration(Workload):
    """From the first schema to the newest, on a fresh copy each round."""

    def set_up(self, stack: ExitStack) -> None:
        self.kept = {f"Person {number}" for number in range(200)}
        self.add(self.config, sorted(self.kept), events_each=20)
        state, self._first = self.config.terminal.state, self.folder / "first"
        self._first.mkdir()
        shutil.copy(state / KEY_NAME, self._first)
        with closing(sqlite3.connect(self._first / FILE_NAME, isolation_level=None)) as old:
            old.executescript(min(SCHEMA.glob("*.sql")).read_text() + "PRAGMA user_version = 1;")
            old.execute("ATTACH ? AS new", [str(state / FILE_NAME)])
            for table in ("people", "templates", "crops", "events"):
                columns = ",".join(
                    row[1] for row in old.execute(f"PRAGMA main.table_info({table})")
                )
                old.execute(f"INSERT INTO main.{table} SELECT {columns} FROM new.{table}")

    def prepare(self, number: int) -> None:
        shutil.rmtree(self.config.terminal.state)
        shutil.copytree(self._first, self.config.terminal.state)

    def work(self) -> Iterator[str]:
        yield ""
        with open_database(self.config.terminal.state):
            yield "migrated"

    def flaws(self, acknowledged: list[str], is_finished: bool) -> Iterator[str]:
        yield from super().flaws(acknowledged, is_finished)
        with open_database(self.config.terminal.state) as database:
            (named,) = database.execute("SELECT count(person_id) FROM events").fetchone()
        if named != 20 * len(self.kept):
            yield "events are lost"


WORKLOADS: dict[str, type[Workload]] = {
    "enrolment": Enrolment,
    "import": Import,
    "erasure": Erasure,
    "fleet sync": FleetSync,
    "grants": Grants,
    "migration": Migration,
}
