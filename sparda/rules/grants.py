"""The roles and owners that a request has come to decide."""

import re
from collections.abc import Iterator

from sparda import facts
from sparda.facts import Effect, Route
from sparda.rules.findings import Finding, about
from sparda.rules.invariants import body_of
from sparda.rules.reading import Reading, inside, takes_a_role

_OF_SESSIONS = ("session", facts.CLAIMS)


def _is_read_by_a_check(route: Route, table: str, key: str) -> bool:
    column = re.compile(rf"{re.escape(table)}(\[.*\])?\.{re.escape(key)}(_id)? == [^']+")
    return any(each.kind in (facts.CALLER, facts.SCOPE) and column.fullmatch(each.text) for each in inside(route.tests))


def _is_for_the_caller(route: Route, effect: Effect) -> bool:
    """No role is a reason to let someone pick their own."""
    reading, table = Reading(route), re.escape(effect.target)
    own = re.compile(rf"new {table}\.user(_id)? is .*|the row of {table} is the caller's")
    return any(
        own.fullmatch(reading.tests[at].text) for at in reading.logic.support(reading.load(route, effect.condition))
    )


def _holder(effect: Effect) -> str:
    return (
        "session" if effect.op in _OF_SESSIONS else effect.op if effect.target == facts.UNKNOWN_TABLE else effect.target
    )


def gained(before: Route, after: Route) -> Iterator[Finding]:
    """Letting the request choose a role or an owner defeats the checks that read it, unless it takes a role already."""
    known = {(each.target, name) for each in before.effects for name in each.grants}
    written = {each.target for each in before.effects if each.kind == facts.DB_WRITE or each.op in _OF_SESSIONS}
    for effect in after.effects:
        for name in (name for name in effect.grants if (effect.target, name) not in known and effect.target in written):
            is_beyond_a_role = name == facts.ANY_COLUMN or _is_read_by_a_check(after, effect.target, name)
            if is_beyond_a_role or _is_for_the_caller(after, effect) or not takes_a_role(after, effect.condition):
                if name == facts.ANY_VALUE and (effect.target, facts.ANY_COLUMN) not in known:
                    continue  # that is reported
                fix = "Set it on the server, and keep it out of the schema, form or serializer."
                yield about(
                    after,
                    effect,
                    "GUARD_WEAKENED",
                    f"{effect.target}.{name}",
                    f"The request can now set `{_holder(effect)}.{name}`.",
                    fix,
                )


def unlisted(before: Route, after: Route) -> Iterator[Finding]:
    """Whoever may hand out some roles can hand out any, once nothing checks which."""
    checked = {(each.target, name) for each in before.effects for name in each.grants if facts.ROLE.search(name)}
    checked -= {(each.target, name.removesuffix("_id")) for each in before.effects for name in each.raw}
    for effect in after.effects:
        for name in (name for name in effect.raw if (effect.target, name.removesuffix("_id")) in checked):
            message = f"The request's value for `{effect.target}.{name}` is no longer checked."
            yield about(after, effect, "GUARD_WEAKENED", f"any {name}", message, "Restore the list of allowed values.")


def raised(before: Route, after: Route) -> Iterator[Finding]:
    """The lists of the roles that a request may set which gain a high one, or can no longer be read."""
    effect = next((each for each in after.effects if any(map(facts.ROLE.search, each.grants))), None)
    old = body_of(before) if effect else {}
    for name, schema in body_of(after).items():
        if effect and facts.ROLE.search(name) and (was := old.get(name, {}).get("enum")):
            had, has = (
                {each for each in one if facts.HIGH_ROLE.fullmatch(str(each))} for one in (was, schema.get("enum", ()))
            )
            if has - had or not (had or "enum" in schema):
                message = f"The request's `{name}` may now be {f'`{min(has - had)}`' if has - had else 'other values'}."
                yield about(
                    after, effect, "GUARD_WEAKENED", f"higher {name}", message, "Restore the list of allowed values."
                )
