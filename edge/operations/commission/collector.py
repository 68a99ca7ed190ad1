"""Gathering a guided commissioning's showings, frame by frame."""

from __future__ import annotations

from edge.config import Config
from edge.operations.commission.presentations import Presentation, Shot, present, take_shot
from edge.operations.commission.run import Result, commission
from edge.pipeline import Pipeline, digest
from edge.values import Mode, Pair, Reason


class Collector:
    def __init__(self, config: Config, _tell: object = None) -> None:
        self._config, self._pipeline = config, Pipeline(config)
        self._shots: dict[int, Shot] = {}
        self._shown: list[Presentation] = []

    def begin_showing(self) -> None:
        self._shots = {}

    def look(self, pair: Pair, mode: Mode) -> int | Reason:
        """How many frames this showing has now, or why this one is of no use."""
        shot = take_shot(self._pipeline, pair, mode)
        if isinstance(shot, Reason):
            return shot
        self._shots[digest(shot.views[0])] = shot
        return len(self._shots)

    def keep_showing(self, kind: str) -> None:
        self._shown.append(present(self._pipeline, kind, list(self._shots.values())))

    def finish(self, mode: Mode) -> Result:
        return commission(self._config, self._pipeline, mode, self._shown)
