"""The small values that pass between stages."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

# The names are for readers: OpenCV's stubs promise no dtype, so a checker cannot hold us to one.
Image = NDArray[Any]
"""Height x width x 3 bytes in BGR order, in both bands."""
Floats = NDArray[Any]

Band = Literal["vis", "nir"]
Mode = Literal["both", "nir", "vis"]
Runtime = Literal["litert", "onnx", "cuda", "tensorrt"]
BANDS: tuple[Band, ...] = ("vis", "nir")
MODES: tuple[Mode, ...] = ("both", "nir", "vis")

Latch = Literal["lockdown", "tamper", "restored"]
LATCHES: tuple[Latch, ...] = ("lockdown", "tamper", "restored")

Kind = Literal["vis", "nir", "hallucinated"]
KINDS: dict[Band, tuple[Kind, ...]] = {"vis": ("vis",), "nir": ("nir", "hallucinated")}
Faceprint = Mapping[Kind, Floats]
"""A face's embeddings. A NIR face has two: as it is, and as it might look by day."""


class Reason(str, Enum):
    """Why a frame or a visit went as it did. The values are public: events carry them."""

    MATCH = "match"
    UNKNOWN = "unknown_person"
    NEAR_TIE = "near_tie"

    GATE = "liveness_gate"
    SPOOF = "liveness_spoof"
    SCREEN = "liveness_screen"
    BANDS_DIFFER = "liveness_bands_differ"
    FLAT = "liveness_flat"
    UNSURE = "liveness_unsure"

    NO_FACE = "no_face"
    TOO_FAR = "too_far"
    OFF_CENTRE = "off_centre"
    CROWDED = "crowded"
    TURNED = "turned"
    COVERED = "covered"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRED = "blurred"
    ONE_BAND_ONLY = "one_band_only"
    NIR_DARK = "nir_dark"
    TOO_FEW_FRAMES = "too_few_frames"

    SUSPENDED = "suspended"
    NOT_ALLOWED = "not_allowed_here"
    NOT_YET_VALID = "not_yet_valid"
    EXPIRED = "expired"
    OUTSIDE_HOURS = "outside_hours"
    CLOCK = "clock_untrusted"
    NO_CARD = "no_card"
    LOCKDOWN = "lockdown"
    TAMPER = "tamper"
    RESTORED = "restored"

    LENS_COVERED = "lens_covered"
    ERROR = "error"

    @property
    def hint(self) -> str:
        """What the person at the gate should do."""
        return _HINTS[self]


ATTACKS = frozenset({Reason.GATE, Reason.SPOOF, Reason.SCREEN, Reason.BANDS_DIFFER, Reason.FLAT})

_HINTS = {
    Reason.MATCH: "Welcome.",
    Reason.UNKNOWN: "Not recognised. Use another way in, or ask to be enrolled.",
    Reason.NEAR_TIE: "Cannot tell you from another enrolled person. Use another way in.",
    **dict.fromkeys(ATTACKS, "This looks like a picture. Step away, then try again in person."),
    Reason.UNSURE: "Hold still and look at the camera.",
    Reason.NO_FACE: "Stand in front of the camera.",
    Reason.TOO_FAR: "Come closer.",
    Reason.OFF_CENTRE: "Move so that your whole face is in view.",
    Reason.CROWDED: "One person at a time, please.",
    Reason.TURNED: "Look straight at the camera.",
    Reason.COVERED: "Uncover your face.",
    Reason.TOO_DARK: "Move into the light.",
    Reason.TOO_BRIGHT: "Step back, out of the glare.",
    Reason.BLURRED: "Hold still.",
    Reason.ONE_BAND_ONLY: "Stand in the middle, where both cameras see you.",
    Reason.NIR_DARK: "Come closer. If this stays, the infrared light is off.",
    Reason.TOO_FEW_FRAMES: "Look at the camera a little longer.",
    Reason.SUSPENDED: "Your access is suspended.",
    Reason.NOT_ALLOWED: "You have no access at this door.",
    Reason.NOT_YET_VALID: "Your access has not begun yet.",
    Reason.EXPIRED: "Your access has ended.",
    Reason.OUTSIDE_HOURS: "You have no access at this time.",
    Reason.CLOCK: "The terminal does not know the time. Use another way in.",
    Reason.NO_CARD: "You have no card number for this door. Ask for one.",
    Reason.LOCKDOWN: "This door is locked down.",
    **dict.fromkeys(
        (Reason.TAMPER, Reason.RESTORED), "The terminal is out of service. Use another way in."
    ),
    Reason.LENS_COVERED: "The colour camera is covered. Clear it, or use another way in.",
    Reason.ERROR: "The terminal has a fault. Use another way in.",
}


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    width: float
    height: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def size(self) -> float:
        return float(np.sqrt(self.width * self.height))


@dataclass(frozen=True)
class Frame:
    image: Image = field(repr=False)
    time_s: float
    unlit: Image | None = field(default=None, repr=False)
    """The frame before, if the illuminator pulses and was off for it."""


@dataclass(frozen=True)
class Pair:
    """What the fitted cameras saw at one moment: one picture for each."""

    images: dict[Band, Image] = field(repr=False)
    time_s: float
    unlit: Image | None = field(default=None, repr=False)
    """See `Frame.unlit`."""


@dataclass(frozen=True)
class Person:
    id: str
    name: str


@dataclass(frozen=True)
class Template:
    """One enrolment photo: its faceprint, and the aligned crop from which to make a new one."""

    band: Band
    faceprint: Faceprint = field(repr=False)
    crop: Image = field(repr=False)


@dataclass(frozen=True)
class Enrolled:
    """One face of a known person, as in a row of the gallery."""

    person: Person
    band: Band
    faceprint: Faceprint = field(repr=False)


@dataclass(frozen=True)
class Observation:
    """All that the stages made of one pair. Only `Reason.MATCH` counts towards a grant."""

    reason: Reason
    mode: Mode
    place: Box | None = None
    """The nearest face, in frame heights from the centre of the frame."""
    live: bool | None = None
    liveness: float = 0.0
    person: Person | None = None
    similarity: float | None = None
    margin: float = 0.0
    """Past the threshold, in decades: at 1, ten times fewer strangers score as high."""
    digests: frozenset[int] = frozenset()
    """A checksum of the face's pixels in each band, to tell a repeated frame."""
    embedding: Floats | None = field(default=None, repr=False, compare=False)
    """Of a live face, to tell one stranger from the next. It is never stored."""
    crops: Mapping[Band, Image] = field(default_factory=dict, repr=False, compare=False)
    """Of a live face, aligned."""
    took_s: Mapping[str, float] = field(default_factory=dict, repr=False, compare=False)
    """By each stage that ran."""
