"""A handler that loses its guard may fail for want of a caller. Its conditions then seem as strict, or stricter."""

from collections.abc import Iterator

from sparda import facts
from sparda.facts import Guard, Route
from sparda.rules.findings import Finding
from sparda.rules.reading import is_answer, is_open


def _against_strangers(route: Route) -> list[Guard]:
    opened = is_open(route, (each.condition for each in route.guards), unread_refuse=True)
    return [each for each in route.guards if not opened[each.condition]]


def _is_closed(route: Route) -> bool:
    """A guard of one branch may go together with that branch."""
    done = (each.condition for each in route.effects if each.op == "success" or each.kind == facts.DB_WRITE)
    return not any(is_open(route, done).values())


def by_accident(before: Route, after: Route) -> Iterator[Finding]:
    if any(spot.kind in facts.UNFINISHED for spot in after.blind_spots) or not any(map(is_answer, before.effects)):
        return
    if not any(map(is_answer, after.effects)):
        fix = "Restore the guard that tells the handler who is calling, or whatever else let a request through."
        message = "The route now refuses every request."
        yield Finding("ENTRYPOINT_REMOVED", after.label, "refuses", message, fix, *after.handler[1:])
    elif not _against_strangers(after) and (guards := _against_strangers(before)) and _is_closed(before):
        message = "A caller with no credential was refused, and now reaches the handler."
        fix = f"Restore the check that was at {guards[0].at.file}:{guards[0].at.line}."
        yield Finding("GUARD_REMOVED", after.label, "error", message, fix, *after.handler[1:])
