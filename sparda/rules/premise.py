"""Checks a graph against what production was seen to do."""

import re
from collections import Counter
from collections.abc import Iterator

from sparda import facts
from sparda.facts import Graph, Route
from sparda.rules.reading import shape
from timeless.errors import UnusableInput
from timeless.flights import container, model
from timeless.flights.model import Summary
from timeless.flights.store import Store

MAX_OPENED = 50  # flights for each route and status, from the newest
_WRITE = re.compile(
    r"\s*(?:(insert|replace)\s+(?:or\s+\w+\s+|ignore\s+)?into|(update)|(delete)\s+from)\s+(?:[\w\"`]+\.)?[\"`\[]?(\w+)",
    re.I,
)
_FRAMEWORKS_ROUTES = re.compile(
    r".*/(docs(/oauth2-redirect)?|redoc|openapi\.json|swagger\.json|swaggerui/.*|static/.*)"
)
_FRAMEWORKS_WRITES = re.compile(r"django_\w+|sessions?")
_AT_LOGIN = re.compile(r"\s*update\s+\S+\s+set\s+\W?last_login\W?\s*=\s*\S+\s+where", re.I)


def _matcher(route: Route) -> re.Pattern[str]:
    anything = ".*" if "path" in route.path or "{?}" in route.path else "[^/]+"
    return re.compile(anything.join(map(re.escape, shape(route.path).split("{}"))))


def routes_for(graph: Graph, seen: Summary) -> list[Route]:
    routes = [
        route
        for route in graph.routes
        if route.method in (facts.ANY, seen.method) or (seen.method, route.method) == ("HEAD", "GET")
    ]
    named = (
        [route for route in routes if shape(route.path) == shape("/" + seen.route.lstrip("/"))] if seen.route else []
    )
    # A template that is a regular expression has many spellings, so there the path decides.
    by_path = not seen.route or not {*"(^$\\"}.isdisjoint(seen.route)
    return named or [
        route for route in routes if (by_path or "{?}" in route.path) and _matcher(route).fullmatch(seen.path)
    ]


def _is_explained(graph: Graph, routes: list[Route], op: str, table: str) -> bool:
    """A library writes more than the app asks: the rows that a delete takes along, and those that link two tables."""
    changed = {each.target.lower() for route in routes for each in route.effects if each.kind == facts.DB_WRITE}
    if table in changed or facts.UNKNOWN_TABLE in changed or _FRAMEWORKS_WRITES.fullmatch(table):
        return True
    parents = {
        each.name.lower(): {key.detail.lower() for key in each.invariants if key.type == "foreign_key"}
        for each in graph.tables
        if each.source == "model"
    }
    if table not in parents:
        return any(table.startswith(f"{name}_") for name in changed)
    is_link = all(
        name == "id" or name.endswith("_id")
        for each in graph.tables
        if each.name.lower() == table
        for name in each.columns
    )
    deleted = {each.target.lower() for route in routes for each in route.effects if each.op == "delete"}
    for _ in parents if op != "insert" else ():
        deleted |= {name for name, above in parents.items() if above & deleted}
    return (op != "insert" and table in deleted) or (is_link and bool(parents[table] & changed))


def _is_a_librarys(graph: Graph, seen: Summary) -> bool:
    """Routes that a library mounts are a blind spot already."""
    mounts = [spot.name.partition(" (") for spot in graph.blind_spots if spot.kind == "unread-routes"]
    is_mounted = any(
        len(prefix) > 1 and "." in library and seen.path.startswith(prefix) for prefix, _, library in mounts
    )
    return is_mounted or (seen.method in facts.SAFE_METHODS and bool(_FRAMEWORKS_ROUTES.fullmatch(seen.path)))


def written(sql: str) -> tuple[str, str] | None:
    """A statement's op and table, if it writes."""
    match = _WRITE.match(sql)
    return match and ("update" if match[2] else "delete" if match[3] else "insert", match[4].lower())


def is_routed(seen: Summary) -> bool:
    """A redirect or a refusal that came before routing may have a route's path, and never reached it."""
    return seen.status != 405 and bool(seen.route or not 300 <= seen.status < 500)


def _writes(store: Store, name: str) -> Iterator[tuple[str, str]]:
    store.fetch([file := store.folder / name])
    for event in container.load(file).events:
        text = event.ask.get("sql") if event.source == model.DATABASE and isinstance(event.ask, dict) else None
        if isinstance(text, str) and (found := written(text)) and not _AT_LOGIN.match(text):
            yield found


def gaps(graph: Graph, store: Store) -> tuple[list[str], int]:
    """What flights show and the graph lacks, and how many flights there are."""
    listed, problems = store.listing()
    found = {str(problem): "" for problem in problems}
    opened, known = Counter[tuple[object, ...]](), dict[tuple[str, str], list[Route]]()
    for flight in reversed(listed):
        seen = flight.summary
        place = (seen.method, seen.route or seen.path)
        if not seen.path.startswith("/") or seen.method in ("OPTIONS", "JOB") or not is_routed(seen):
            continue
        if place not in known:
            known[place] = routes_for(graph, seen)
        if not known[place] and not _is_a_librarys(graph, seen):
            found.setdefault(f"{' '.join(place)} was served, and isn't in the graph", flight.id)
        opened[*place, seen.status] += 1
        if known[place] and opened[*place, seen.status] <= MAX_OPENED:
            try:
                for op, table in _writes(store, flight.name):
                    if not _is_explained(graph, known[place], op, table):
                        found.setdefault(f"{known[place][0].label} wrote {table}, and doesn't in the graph", flight.id)
            except UnusableInput as problem:
                found[str(problem)] = ""
    return sorted(text + f" (flight {flight_id[:12]})" * bool(flight_id) for text, flight_id in found.items()), len(
        listed
    )
