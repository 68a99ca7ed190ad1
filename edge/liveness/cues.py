"""Each liveness check answers live, attack or "cannot tell". This file fuses the answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from edge.values import Reason


@dataclass(frozen=True)
class Cue:
    live: bool | None
    """None is "cannot tell"."""
    reason: Reason
    required: bool = True
    """False for a check that often has nothing to go on, and that can then be passed over."""
    score: float | None = None
    """The ViT's, from 0 for a picture to 1 for a live face."""


LIVE = Cue(True, Reason.MATCH)
ABSTAIN = Cue(None, Reason.UNSURE, required=False)


def fuse(cues: Iterable[Cue]) -> Cue:
    """One attack is enough. Live takes the ViT's word, with no required check in doubt.

    It stops reading at the first attack, so cheap checks should come first.
    """
    doubt, scores = None, []
    for cue in cues:
        if cue.live is False:
            return Cue(False, cue.reason, score=cue.score or 0.0)
        if cue.live is None and cue.required:
            doubt = doubt or cue.reason
        if cue.score is not None:
            scores.append(cue.score)
    if doubt or not scores:
        return Cue(None, doubt or Reason.UNSURE, score=min(scores, default=None))
    return Cue(True, LIVE.reason, score=min(scores))
