"""Takes the I/O out of a library's methods. The recorder's hooks then go around them, and answer."""

from typing import Any

from timeless import hooks
from timeless.replay.playback import running
from timeless.sources import instead


def skip(owner: type, names: str, result: Any = None) -> None:
    """For housekeeping, which no flight holds."""
    hooks.wrap_methods(owner, names, instead(lambda *args, **kwargs: result))


def inert(owner: type, names: str, result: Any = None) -> None:
    """For calls that flights hold. This runs only for a start-up that has no answer, or on no lane."""
    hooks.wrap_methods(owner, names, instead(lambda *args, **kwargs: running() and result))


def leave(module: object) -> None:
    """For a library whose recorder only notices I/O, which in a replay the sandbox does."""
