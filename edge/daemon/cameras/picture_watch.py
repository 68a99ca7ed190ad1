"""Looking at the live pairs a few times a second: for faults, and for the face's exposure."""

from __future__ import annotations

from collections.abc import Mapping

from edge.capture.exposure import Exposure
from edge.capture.health import Darkness, Swap
from edge.config.cameras import CamerasConfig
from edge.daemon.cameras.faults import Faults
from edge.daemon.cameras.keeper import CameraKeeper
from edge.values import BANDS, Band, Box, Pair

LOOK_EVERY_S = 0.25
# A face that a correction has lost for a moment is still metered where it was.
FACE_KEPT_S = 1.0
# Each reopening blinds the terminal for a moment, so one that does not help is tried less often.
REOPEN_AFTER_S, REOPEN_AT_LEAST_EVERY_S = 10.0, 600.0

NIR_DARK = (
    "The NIR camera sees no light, so nobody is let in. Check the illuminator and the lens. Some "
    "USB emitters fire at one size and rate only."
)
SWAPPED = (
    "The NIR camera shows colour and the colour camera shows none, so nobody is let in. Swap their "
    "cables, or their sections under [cameras]."
)


class PictureWatch:
    """Used by the thread that takes the pairs. It leaves recordings alone."""

    def __init__(
        self, config: CamerasConfig, keepers: Mapping[Band, CameraKeeper], faults: Faults
    ) -> None:
        live = {band: each for band, each in config.fitted.items() if each.driver != "recording"}
        self._keepers, self._faults = keepers, faults
        self._exposures = {band: Exposure(band) for band in live if live[band].meter_face}
        self._darkness = Darkness() if "nir" in live else None
        self._swap = Swap() if len(live) == len(BANDS) else None
        self._face: Box | None = None
        self._now_s = self._face_s = self._next_look_s = self._next_reopening_s = 0.0
        self._reopen_after_s = REOPEN_AFTER_S

    @property
    def has_fault(self) -> bool:
        return any(check and check.is_fault for check in (self._darkness, self._swap))

    def meter(self, place: Box | None) -> None:
        """`place` is the face in the last pair."""
        if place or self._now_s - self._face_s > FACE_KEPT_S:
            self._face, self._face_s = place, self._now_s

    def camera_was_lost(self) -> None:
        """It may come back on the other's cable."""
        self._swap, self._next_look_s = self._swap and Swap(), 0.0

    def admits(self, pair: Pair) -> bool:
        self._now_s = pair.time_s
        face = self._face if pair.time_s - self._face_s <= FACE_KEPT_S else None
        is_due = pair.time_s >= self._next_look_s
        if is_due:
            self._next_look_s = pair.time_s + LOOK_EVERY_S
            self._expose(pair, face)
            if self._darkness:
                self._darkness.see(pair, face)
                self._report("nir_dark", self._darkness.is_fault, NIR_DARK)
        # A face can be the only colour in view, and three frames of it can open the door.
        if self._swap and (is_due or face):
            self._swap.see(pair)
            if self._swap.is_fault == self._swap.is_suspected:
                self._report("cameras_swapped", self._swap.is_fault, SWAPPED)
        self._reopen_if_due()
        return not (self.has_fault or (self._swap and self._swap.is_suspected))

    def _expose(self, pair: Pair, face: Box | None) -> None:
        for band, exposure in self._exposures.items():
            exposure.see(pair.images[band], face, pair.time_s)
            self._keepers[band].stops = exposure.stops

    def _report(self, reason: str, is_fault: bool, message: str) -> None:
        if is_fault:
            self._faults.begin(reason, message)
        else:
            self._faults.end(reason)

    def _reopen_if_due(self) -> None:
        """A USB module lights its emitter as it starts, and a path may lead elsewhere by now."""
        if not self.has_fault:
            self._next_reopening_s, self._reopen_after_s = 0.0, REOPEN_AFTER_S
        elif self._now_s >= self._next_reopening_s:
            self._next_reopening_s = self._now_s + self._reopen_after_s
            self._reopen_after_s = min(2 * self._reopen_after_s, REOPEN_AT_LEAST_EVERY_S)
            for band in BANDS if self._swap and self._swap.is_fault else BANDS[1:]:
                self._keepers[band].reopen()
