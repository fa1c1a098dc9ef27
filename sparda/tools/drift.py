"""Where the set-up no longer fits the code."""

from collections.abc import Iterator
from typing import NamedTuple

from sparda import state, writing
from sparda.doubles import samples
from sparda.injection import installing, marks
from sparda.tools import memory
from sparda.tools.backend import Backend
from sparda.tools.catalog import Tool
from sparda.tools.manifest import NAME

STALE, UNSYNCHRONISED, DRIFT, ZOMBIE = "stale_tool", "unsynchronised_route", "schema_drift", "zombie_configuration"
ROUTER = "router"
_INIT = "run `sparda init`"


class Finding(NamedTuple):
    kind: str
    severe: bool
    subject: str
    message: str
    fix: str = _INIT


def of_setup(backend: Backend) -> Iterator[Finding]:
    settings, root = backend.settings, backend.root
    marked, named = installing.marked(backend.project), settings.spec or settings.backend
    if not backend.routes:
        why = "has no routes that can be read" if (root / named).is_file() else "doesn't exist"
        fix = f"mend it, or run `sparda init {'--openapi' if settings.spec else '--backend'} FILE`"
        yield Finding(ZOMBIE, True, named, f"{NAME} names this file, which {why}", fix)
    if not settings.router:
        yield from (Finding(ZOMBIE, False, each, f"it has a router that {NAME} doesn't use") for each in marked)
        return
    routers = {each: data for each in marked if marks.is_generated(data := writing.contents(root / each) or b"")}
    is_next = any(each.framework == "next" for each in backend.routes)
    if not routers or not (is_next or settings.backend in marked):
        yield Finding(ROUTER, True, named, "the router, or the lines that install it, are gone")
    for each in (each for each, data in routers.items() if marks.is_edited(data)):
        yield Finding(ROUTER, False, each, "it was edited", f"delete it, and {_INIT}")
    if not (root / state.SECRET).is_file():
        yield Finding(ROUTER, True, str(state.SECRET), "this machine has no secret", f"{_INIT}, and restart the app")


def _of_tool(tool: Tool) -> Iterator[Finding]:
    entry, name = tool.entry, tool.name
    if tool.writes and not entry.writes:
        yield Finding(DRIFT, entry.enabled, name, f"it was a read, and now {tool.endpoint.writes}, so it is off")
    old, new = [*entry.schema.split(), "", "", ""], tool.fingerprint.split()
    if old[0] != new[0]:
        yield Finding(DRIFT, entry.enabled, name, "its inputs have changed")
    if old[1] != new[1]:
        yield Finding(DRIFT, False, name, "its result has changed")
    if old[2] == "guarded" != new[2]:
        yield Finding(DRIFT, True, name, "it no longer needs a credential", f"if that is meant, {_INIT}")


def of_app(backend: Backend) -> Iterator[Finding]:
    for name, entry in backend.settings.tools.items():
        if name not in backend.tools:
            yield Finding(STALE, entry.enabled, name, f"the app has no route {entry.route}")
            if entry.enabled and entry.writes:
                yield Finding(
                    ZOMBIE, True, name, "this write is enabled, and a new route of that path would inherit that"
                )
    for name, tool in backend.every_tool.items():
        if name in backend.tools:
            yield from _of_tool(tool)
        else:
            yield Finding(UNSYNCHRONISED, False, tool.endpoint.label, "this route has no tool")
    for spot in backend.unread:
        yield Finding(
            UNSYNCHRONISED, False, spot.file, f"its routes and effects are unknown, since {spot.why}", "mend it"
        )
    known = memory.load(backend.root)
    if gone := len(known) - len(memory.about(known, backend.callable)):
        yield Finding(ZOMBIE, False, str(state.MEMORY), f"{gone} of its entries are about routes that are gone")
    if gone := len(samples.load(backend.root).keys() - backend.table.offered.keys()):
        message = f"{gone} of its routes are gone"
        yield Finding(ZOMBIE, False, str(state.SAMPLES), message, "run `sparda twin --learn`")
