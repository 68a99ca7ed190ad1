"""A terminal whose key is lost, or whose database is damaged, before it starts or as it runs.

The store holds Ada, and Ben, who is suspended. Their visits are simulated.
"""

from __future__ import annotations

import itertools
import logging
import random
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from rig import admit_ada, configure, options, visit, wait_until

from edge.daemon.terminal import Terminal
from edge.demo.visits import SCRIPTS, act_out
from edge.errors import StoreError
from edge.operations.enrol import enrol, read_templates
from edge.operations.rules import set_terms
from edge.pipeline import Pipeline
from edge.simulate.people import HOPPER
from edge.store.database import FILE_NAME, KEY_NAME

PAGE = 4096
ADVICE = "nightgate restore"

Harm = Callable[[Path], object]


def overwrite(name: str, offset: int, content: bytes, state: Path) -> None:
    with (state / name).open("r+b") as file:
        file.seek(offset)
        file.write(content)


def cut(name: str, share: float, state: Path) -> None:
    content = (state / name).read_bytes()
    (state / name).write_bytes(content[: int(share * len(content))])


LOSSES: dict[str, Harm] = {
    "key deleted": lambda state: (state / KEY_NAME).unlink(),
    "key emptied": partial(cut, KEY_NAME, 0),
    "database deleted": lambda state: (state / FILE_NAME).unlink(),
    "database emptied": partial(cut, FILE_NAME, 0),
    "database halved": partial(cut, FILE_NAME, 0.5),
    "database overwritten": partial(overwrite, FILE_NAME, 0, b"junk" * 100 * PAGE),
}
# A running terminal has the right key in memory, and meets these at its next start.
AT_START: dict[str, Harm] = {
    "key halved": partial(cut, KEY_NAME, 0.5),
    "another key": partial(overwrite, KEY_NAME, 0, bytes(32)),
}


class Gate:
    def __init__(self, folder: Path) -> None:
        self._config, self._sound = configure(folder), folder / "sound"
        self._state, pipeline = self._config.terminal.state, Pipeline(self._config)
        self._terminal = partial(Terminal, self._config, pipeline, lambda _: None, replayed=True)
        admit_ada(self._config, pipeline)
        enrol(self._config, pipeline, "Ben", read_templates(pipeline, [HOPPER]))
        set_terms(self._config, "Ben", {"suspended": True})
        shutil.copytree(self._state, self._sound)
        self.pages = (self._sound / FILE_NAME).stat().st_size // PAGE
        self._ada, self._ben = (list(act_out(s, pipeline.detector))[:3] for s in SCRIPTS[1:3])
        self._clock = itertools.count(0, 0.1)

    def start_after(self, harm: Harm) -> str:
        self._mend()
        harm(self._state)
        before = self._files()
        try:
            with self._terminal().running() as terminal:
                if visit(terminal, self._ben, self._clock):
                    return "WRONG: let in one who is suspended"
                return "works" if visit(terminal, self._ada, self._clock) else "WRONG: silent"
        except StoreError as error:
            if self._files() != before:
                return "WRONG: overwritten"
            return "refused" if ADVICE in str(error) else f"WRONG: {error}"

    def run_through(self, harm: Harm) -> str:
        self._mend()
        with self._terminal().running() as terminal:
            sound = self._files()
            harm(self._state)
            before, faults = self._files(), terminal.doorway.journal.faults
            wait_until(lambda: ADVICE in faults.get("store", ""), "the fault, with its advice")
            wait_until(lambda: not visit(terminal, self._ada, self._clock), "Ada to be denied")
        # A sound database takes the fault's event.
        changes = zip(sound, before, self._files(), strict=True)
        return "WRONG: overwritten" if any(a != b != c for a, b, c in changes) else "refused"

    def _mend(self) -> None:
        shutil.rmtree(self._state)
        shutil.copytree(self._sound, self._state)

    def _files(self) -> list[bytes | None]:
        paths = (self._state / FILE_NAME, self._state / KEY_NAME)
        return [path.read_bytes() if path.exists() else None for path in paths]


def main() -> None:
    asked, pages = options(__doc__, pages=1000, running=len(LOSSES)), Counter[str]()
    logging.disable()
    rng = random.Random(asked.seed)
    with tempfile.TemporaryDirectory() as scratch:
        gate = Gate(Path(scratch))
        ends = {
            f"{name}, at start": gate.start_after(it) for name, it in (LOSSES | AT_START).items()
        }
        for name, harm in list(LOSSES.items())[: asked.running]:
            ends[f"{name}, while running"] = gate.run_through(harm)
        for page in range(min(asked.pages, gate.pages)):
            for content in (bytes(PAGE), rng.randbytes(PAGE)):
                pages[gate.start_after(partial(overwrite, FILE_NAME, page * PAGE, content))] += 1
    print(*(f"{name}: {end}" for name, end in ends.items()), sep="\n")
    print(f"One page zeroed or scrambled, at start: {dict(pages)}")
    sys.exit(set(ends.values()) != {"refused"} or any("WRONG" in each for each in pages))


if __name__ == "__main__":
    main()
