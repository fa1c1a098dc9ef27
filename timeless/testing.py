"""Serves a flight inside an ordinary unit test. The names in `__all__` are stable."""

import os
from contextlib import AbstractContextManager
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any

from timeless.flights import container
from timeless.flights.model import Flight

if TYPE_CHECKING:
    from freezegun.api import FrozenDateTimeFactory
    from respx import MockRouter

__all__ = ["clock", "http"]


def _adapted(name: str, library: str, flight: Flight | str | os.PathLike[str], **options: Any) -> Any:
    try:
        adapter = entry_points(group="timeless.testing")[name].load()
    except KeyError:
        raise ImportError(f"timeless.testing.{name} needs the timeless-replay distribution installed") from None
    except ModuleNotFoundError:
        raise ImportError(f"timeless.testing.{name} needs {library}: pip install {library}") from None
    return adapter(flight if isinstance(flight, Flight) else container.load(flight), **options)


def http(flight: Flight | str | os.PathLike[str], *, all_called: bool = True) -> "AbstractContextManager[MockRouter]":
    """Answer httpx and httpx2 with the flight's outbound calls, each once and in order. Gives respx's router.

    The block fails if it makes a call that wasn't recorded, even if the code catches the error. It also fails if it
    leaves one out, unless `all_called` is false. A route that you add to the router goes before the flight.
    """
    serving: AbstractContextManager[MockRouter] = _adapted("http", "respx", flight, all_called=all_called)
    return serving


def clock(flight: Flight | str | os.PathLike[str]) -> "AbstractContextManager[FrozenDateTimeFactory]":
    """Freeze time, in UTC, at what the app first read from the clock, or else at the flight's start.

    Gives freezegun's handle, with `tick` and `move_to`.
    """
    frozen: AbstractContextManager[FrozenDateTimeFactory] = _adapted("clock", "freezegun", flight)
    return frozen
