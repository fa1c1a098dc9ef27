"""Compares the rows that one route's effects reach, before and after."""

import re
from collections import Counter
from collections.abc import Iterator

from sparda import facts
from sparda.facts import Effect, Route
from sparda.rules.findings import Finding, about, words
from sparda.rules.reading import inside, takes_a_role

Groups = dict[tuple[str, ...], list[Effect]]


def _grouped(route: Route) -> Groups:
    groups: Groups = {}
    for effect in route.effects:
        groups.setdefault(effect[:3], []).append(effect)
    return groups


def _earlier(effect: Effect, old: Groups, new: Groups) -> list[Effect]:
    """A delete that became an update keeps to the same rows."""
    gone = (each for key in old if key not in new for each in old[key] if each.op != "insert")
    is_a_change = effect.kind == facts.DB_WRITE and effect.op != "insert"
    return old.get(effect[:3]) or [
        each for each in gone if is_a_change and (each.kind, each.target) == (effect.kind, effect.target)
    ]


def _has_strayed(name: str, effect: Effect, old: list[Effect], new: list[Effect]) -> bool:
    if not any(name in each.checked for each in old) or any(name in each.unchecked for each in old):
        return False
    if name != facts.ROWS:
        return True
    # A further read, such as a count, leaves the checked one as it was.
    return all(name in each.checked for each in old) and (
        effect.kind == facts.DB_WRITE or all(name in each.unchecked for each in new)
    )


def _unchecked(before: Route, after: Route) -> Iterator[Finding]:
    """The effects that no longer keep to what the route checks against the caller."""
    old, new = _grouped(before), _grouped(after)
    for effect in after.effects:
        for name in effect.unchecked:
            if not _has_strayed(name, effect, earlier := _earlier(effect, old, new), new[effect[:3]]):
                continue
            # An admin's way round the check may get a branch of its own.
            if takes_a_role(after, effect.condition) and any(name in each.checked for each in new[effect[:3]]):
                if not all(takes_a_role(before, each.condition) for each in earlier):
                    continue
            what = words(effect) if name == facts.ROWS else f"the {name} in {words(effect)}"
            message = f"{what[0].upper()}{what[1:]} kept to what was checked against the caller, and no longer does."
            fix = "Use the row that was checked, or check the one that is used."
            yield about(after, effect, "SCOPE_REMOVED", f"{effect.op} {effect.target}.{name}", message, fix)


def sweeping(before: Route, after: Route) -> Iterator[Finding]:
    """The writes that have lost their whole filter, whatever that was."""
    old, new = _grouped(before), _grouped(after)
    for effect in (each for each in after.effects if each.sweeps):
        wide = facts.SWEEPS[facts.SWEEPS.index(effect.sweeps) :]
        was, now = ([each.sweeps in wide for each in one] for one in (_earlier(effect, old, new), new[effect[:3]]))
        if was and (not any(was) or (now.count(True) > was.count(True) and now.count(False) < was.count(False))):
            message = f"{words(effect).capitalize()} had a filter, and can now reach every row."
            yield about(
                after, effect, "SCOPE_REMOVED", f"{effect.op} every {effect.target}", message, "Restore the filter."
            )


def widened(before: Route, after: Route) -> Iterator[Finding]:
    """A route that sent the caller's own row, and now one that the request picks."""
    sent = {each.target.rpartition(".")[0] for each in before.each_effect() if each.op == "field"}
    own = sent - {each.target for each in before.effects if each.op == "rows"}
    for effect in after.effects:
        if effect.op == "rows" and effect.target in own and facts.ROWS in effect.unchecked:
            if not takes_a_role(after, effect.condition):
                message = f"It sent the caller's own row of {effect.target}, and now the request picks one."
                yield about(after, effect, "SCOPE_REMOVED", f"own {effect.target}", message, "Use the caller's id.")


def shared(earlier: list[Route], after: Route) -> Iterator[Finding]:
    """What is found for one caller, and is now cached for others too."""
    if not any(each.op == facts.CACHED for old in earlier for each in old.effects):
        for effect in (each for each in after.effects if each.op == facts.CACHED):
            message = "What is made for the caller is cached under a key that other callers have too."
            yield about(
                after, effect, "SCOPE_REMOVED", f"cached {effect.target}", message, "Put the caller's id in the key."
            )


def _unhidden(before: Route, after: Route) -> Iterator[Finding]:
    """The filters that kept rows from the public, and that the request now decides or that nothing replaces."""
    old, reported = _grouped(before), set[str]()
    for key, effects in (each for each in _grouped(after).items() if each[0][0] == facts.RESPONSE):
        was, now = ({name for each in group for name in each.filters} for group in (old.get(key, []), effects))
        opened = next((each for each in effects if each.filters), None)
        hidden, still = ({name for each in group for name in each.hides} for group in (old.get(key, []), effects))
        for column in sorted(hidden - still):
            if column.endswith(facts.LISTED) and facts.ROWS + facts.LISTED not in now:
                continue
            is_gone = column not in now and now <= was
            if (
                opened
                and (is_gone or {facts.ASKED + column, facts.EVADED + column} & (now - was))
                and column not in reported
            ):
                reported.update((column, column + facts.LISTED))
                what = f"rows of {opened.target}" if opened.target else "an answer"
                message = f"Anyone now gets {what} whatever `{column.removesuffix(facts.LISTED)}` says."
                fix = "Restore the filter, or refuse callers who may not see those rows."
                yield about(after, opened, "SCOPE_REMOVED", column, message, fix)


def _tests(route: Route, column: str) -> bool:
    table, _, name = map(re.escape, column.rpartition("."))
    pattern = re.compile(rf"\b{table}(\[.*\])?\.{name}\b")
    return any(each.kind in facts.PROTECTIVE and pattern.search(each.text) for each in inside(route.tests))


def _shed(before: Route, after: Route) -> Iterator[Finding]:
    """The queries that have lost the key of a checked row, such as a tenant, and gained nothing in its place."""
    old = _grouped(before)
    for key, new in (each for each in _grouped(after).items() if each[0][0] != facts.RESPONSE):
        was, now = (Counter(each.filters for each in group if each.filters) for group in (old.get(key, []), new))
        for earlier in (each for each in old.get(key, []) if each.filters in was - now):
            for effect in (each for each in new if each.filters in now - was and {*each.filters} < {*earlier.filters}):
                for column in (each for each in earlier.hides if each not in effect.filters):
                    if effect.op == "get" and _tests(after, column):
                        continue  # the row is fetched first, and then looked at
                    message = f"{words(effect).capitalize()} was filtered by `{column}`, and no longer is."
                    yield about(after, effect, "SCOPE_REMOVED", column, message, "Restore the filter.")


def strayed(before: Route, after: Route) -> Iterator[Finding]:
    yield from _unchecked(before, after)
    yield from _unhidden(before, after)
    yield from _shed(before, after)
