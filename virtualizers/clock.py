"""The clock answers through the recorder's hooks. A replay also leaves out sleeps that nothing races with."""

from types import ModuleType
from typing import Any

from recorders import clock
from timeless import hooks, tape
from timeless.hooks import Function


def _sleep(original: Function) -> Function:
    def sleep(seconds: Any, /) -> None:
        lane = tape.current()
        if lane is None or not seconds > 0 or not lane.tape.skips_sleep(lane, seconds):
            original(seconds)

    return sleep


def install(time: ModuleType) -> None:
    clock.install(time)
    hooks.rebind(time, "sleep", _sleep)
