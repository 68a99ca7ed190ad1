"""How long a camera may keep us waiting."""

from edge.errors import CameraError

STALL_S = 2.0
# A USB camera powers up and settles its exposure first.
FIRST_FRAME_S = 3.5
# Importing picamera2, or starting Argus, on a board that is still booting.
START_S = 20.0


class CameraHung(CameraError):
    """The camera is there, and has stopped answering."""

    @classmethod
    def of(cls, source: str) -> "CameraHung":
        return cls(f"Camera {source} has stopped giving frames. Reseat its cable; check the power.")
