"""The constraints that tables and inputs have lost."""

import re
from collections.abc import Iterator
from typing import Any

from sparda import facts
from sparda.facts import Graph, Invariant, Route, Table
from sparda.rules.findings import Finding

_LIMITS = {facts.CHECKED, "minLength", "minItems", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
_FREE = {facts.FREE, "type", "items", "description", "examples", "default"}  # all that a field without limits has


def _is_as_strict(new: str, old: str) -> bool:
    """Of two checks. A list of allowed values may lose some."""
    one, other = (re.fullmatch(r"(?i)(\w+) in \(([^()]*)\)", each) for each in (new, old))
    return new == old or bool(one and other and one[1] == other[1] and {*one[2].split(", ")} <= {*other[2].split(", ")})


def _covers(new: Invariant, old: Invariant) -> bool:
    if old.type == "unique":
        return (
            new.type in ("unique", "primary_key")
            and set(new.fields) <= set(old.fields)
            and new.detail in ("", old.detail)
        )
    if old.type == "not_null" and new.type == "primary_key":
        return set(old.fields) <= set(new.fields)
    return new[:2] == old[:2] and (old.type != "check" or _is_as_strict(new.detail, old.detail))


def _renamed(old: Table, new: Table) -> dict[str, str]:
    gone, added = (
        [name for name in one.columns if name not in other.columns] for one, other in ((old, new), (new, old))
    )
    return dict(zip(gone, added, strict=True)) if len(gone) == len(added) else {}


def lost(before: Graph, after: Graph) -> Iterator[Finding]:
    known = {(table.name, table.source, table.file) for table in before.tables}
    fix = "Restore the constraint."
    unchanged = set(after.tables)
    for old in (table for table in before.tables if table not in unchanged):
        # A table whose columns are all found under a new name has been renamed.
        same = [each for each in after.tables if each.source == old.source and each.name == old.name]
        same = same or [
            each
            for each in after.tables
            if (each.name, each.source, each.file) not in known
            and each.columns == old.columns
            and each.source == old.source
        ]
        moved = [
            each for table in after.tables if table.name == old.name and table not in same for each in table.invariants
        ]
        moved = [
            each
            for each in moved
            if not any(
                each in table.invariants for table in before.tables if table.name == old.name and table is not old
            )
        ]
        place = next((each for each in same if each.file == old.file), same[0] if same else old)
        renamed, kept = (
            _renamed(old, place) if same else {},
            [each for table in same for each in table.invariants] + moved,
        )
        for invariant in old.invariants:
            now = invariant._replace(fields=tuple(sorted(renamed.get(name, name) for name in invariant.fields)))
            is_moot = (
                same
                and any(
                    name in old.columns and renamed.get(name, name) not in place.columns for name in invariant.fields
                )
                and len(invariant.fields) == 1
            )
            if (
                invariant.type != "default"
                and not is_moot
                and not any(_covers(each, one) for each in kept for one in (invariant, now))
            ):
                what = invariant.detail if invariant.type == "check" else ", ".join(invariant.fields)
                text = f"{invariant.type.replace('_', ' ')} ({what})"
                yield Finding(
                    "INVARIANT_REMOVED",
                    "",
                    f"{old.name} {text if same else ''}",
                    f"{old.name} has lost its constraint {text}."
                    if same
                    else f"The table {old.name} is gone, with its constraints.",
                    fix,
                    place.file,
                    place.line,
                )
    for table in (table for table in after.tables if table.dropped):
        earlier = {name for each in before.tables if each.name == table.name for name in each.dropped}
        for name in (name for name in table.dropped if name not in earlier):
            yield Finding(
                "INVARIANT_REMOVED",
                "",
                f"{table.name} {name}",
                f"A migration drops the constraint {name} of {table.name}.",
                fix,
                table.file,
                table.line,
            )


def _fields(schema: dict[str, Any], path: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if "properties" not in schema:
        yield path, schema
    for name, each in (schema.get("items") or schema).get("properties", {}).items():
        yield from _fields(each, f"{path}.{name}")


def body_of(route: Route) -> dict[str, dict[str, Any]]:
    """The schema of each field. A query's bounds, as of a page's size, guard no data."""
    given = (each for each in route.inputs if each["in"] == "body")
    named = (("" if "properties" in each.get("schema", {}) else each["name"], each) for each in given)
    return {path.lstrip("."): own for name, each in named for path, own in _fields(each.get("schema", {}), name)}


def unvalidated(before: Route, after: Route) -> Iterator[Finding]:
    """A route that has lost its schema, and stores what nothing else checks."""
    old, new = ({(each.target, name) for each in route.effects for name in each.raw} for route in (before, after))
    if before.validated and not after.validated and new - old:
        message, fix = "The request is no longer validated.", "Restore its schema, pipe or validator."
        yield Finding("INVARIANT_REMOVED", after.label, "input", message, fix, *after.handler[1:])


def unlimited(before: Route, after: Route) -> Iterator[Finding]:
    """The fields of a write's body that had a bound or a validator, and now take any value."""
    if before.inputs == after.inputs or not any(each.kind == facts.DB_WRITE for each in after.effects):
        return
    old = body_of(before)
    for name, schema in body_of(after).items():
        was = old.get(name, {})
        # A test that the route made before doesn't take the place of the limit.
        is_free = schema and schema.keys() <= _FREE | ({facts.TESTED} & was.keys())
        is_free_in_a_case = {facts.FREE, facts.CHECKED} <= schema.keys() and facts.FREE not in was
        if (is_free or is_free_in_a_case) and not _LIMITS.isdisjoint(was):
            message, fix = f"The request's `{name}` is no longer validated.", "Restore its bounds or its validator."
            yield Finding("INVARIANT_REMOVED", after.label, f"input {name}", message, fix, *after.handler[1:])
