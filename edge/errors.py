"""Every error that is shown to a user. Each message names the cause and the fix."""


class NightgateError(Exception):
    """The root: the command line prints one of these without a traceback, and exits 2."""


class ConfigError(NightgateError):
    """The configuration cannot be read, or holds a bad key or value."""


class InputError(NightgateError):
    """A photo, recording, name or option cannot be used."""


class ModelError(NightgateError):
    """A model is missing or altered, or gives wrong answers."""


class StoreError(NightgateError):
    """The state folder cannot be read or written, or is in use."""


class NotRunningError(NightgateError):
    """The action needs a running terminal, and there is none."""


class BrokerError(NightgateError):
    """The MQTT broker cannot be reached, or refuses something."""


class OldStoreError(NightgateError):
    """An operator's store was restored, and knows less than its fleet."""


class MessageError(NightgateError):
    """A message from the broker is refused. The text says why, as a clause."""


class CameraError(NightgateError):
    """A camera cannot be opened, or stopped giving frames."""


class DoorError(NightgateError):
    """The door's board cannot be reached, or may not unlock."""
