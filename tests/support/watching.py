"""Running `Cameras` as the daemon does, with a listener that remembers what it is told."""

from contextlib import closing, contextmanager

from edge.config.cameras import CamerasConfig
from edge.daemon.cameras.rig import Cameras
from support.peers import wait_until


def usb(webcam, **settings):
    return {"driver": "v4l2", "path": webcam.path, **settings}


class Watcher:
    def __init__(self):
        self.cameras, self.face = None, None
        self.faults, self.reported, self.identities = {}, [], []

    def report_fault(self, reason, message):
        self.faults[reason] = message
        self.reported.append(reason)

    def clear_fault(self, reason):
        del self.faults[reason]

    def camera_opened(self, band, identity):
        self.identities.append((band, identity))

    def step(self):
        if pair := self.cameras.next_pair(0.05):
            self.cameras.meter(self.face)
        return pair

    def until(self, condition):
        """Takes pairs until then, and returns them."""
        pairs = []
        wait_until(lambda: pairs.append(self.step()) or condition())
        return [pair for pair in pairs if pair]

    def until_fault(self, reason):
        return self.until(lambda: reason in self.faults)

    def until_well(self):
        """Returns the first pair that comes with no fault active."""
        return wait_until(lambda: (pair := self.step()) and not self.faults and pair)


@contextmanager
def watching(patient=True, **sections):
    watcher = Watcher()
    with closing(Cameras(CamerasConfig.model_validate(sections), watcher, patient)) as cameras:
        watcher.cameras = cameras
        yield watcher
