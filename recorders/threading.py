"""Gives a thread that the app starts a lane of its own."""

from types import ModuleType
from typing import Any

from timeless import hooks, sites, tape
from timeless.hooks import Function
from timeless.tape import On


def _start(original: Function) -> Function:
    def start(self: Any) -> None:
        lane = tape.current()
        # The threads of pools and tracers serve every request, and belong to none.
        if lane is None or sites.reader() is None or self.ident is not None:
            original(self)
            return
        child, run = lane.spawn(vars(self).get("_target"), threaded=True), self.run

        def run_on_lane() -> None:
            try:
                with On(child):
                    run()
            finally:
                vars(self).pop("run", None)
                child.end()

        self.run = run_on_lane
        try:
            original(self)
        except BaseException:
            self.run = run
            child.end()
            raise

    return start


def install(threading: ModuleType) -> None:
    hooks.wrap_method(threading.Thread, "start", _start)
