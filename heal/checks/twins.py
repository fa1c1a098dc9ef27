"""Whether the fix is for all requests of this kind. A twin has other ids or values, and fails on the base too."""

import re
from collections.abc import Iterator
from typing import Any

from heal import diff, lookups, values
from heal.baseline import did, has_failed
from heal.case import crash_of
from heal.checks.failure import ending
from heal.trial import Check, Trial
from timeless.redaction import names
from timeless.replay import sides
from timeless.replay.runner import Run
from virtualizers.shadow import leaves, variants
from virtualizers.shadow.leaves import Leaf

_MAX_OF_THE_REQUEST, _MAX_NAMED = 6, 10
_LARGE = 2**15 - 1  # from here on, a bound on an id is a column's limit
_ID = re.compile(r"(?i)(?:\b|_)(?:id|pk|uuid)\b")


def _is_trivial(value: Any) -> bool:
    return not value or type(value) is bool or str(value).strip() in ("", "0", "1", "-1", "0.0", "1.0")


def _is_personal(leaf: Leaf) -> bool:
    return names.kind_of(leaf.name, names.about_people(leaf.owner)) not in names.HARMLESS


def _uses(trial: Trial, value: Any) -> set[str]:
    return {each.use for each in trial.diff.literals if str(each.value).lower() == str(value).strip().lower()}


def _is_singled_out(trial: Trial, value: Any, uses: set[str]) -> bool:
    """By a new literal that is the value, or that is compared with a part of it."""
    parts = (str(each.value).lower() for each in trial.diff.literals if each.use in (diff.COMPARED, diff.LISTED))
    is_text = type(value) is str and any(part.strip() and part in value.lower() for part in parts)
    return is_text or bool(_uses(trial, value) & uses)


def _is_a_category(trial: Trial, leaf: Leaf) -> bool:
    """Teaching the code one more currency or status is no special case."""
    is_known = trial.diff.is_in_the_base(leaf.value) or diff.LISTED in _uses(trial, leaf.value)
    return values.is_a_category(leaf) and (is_known or leaf.owner != leaves.REQUEST)


def _values(trial: Trial, given: list[Leaf]) -> Iterator[Leaf]:
    usable = [each for each in given if not (each.is_id or _is_trivial(each.value) or _is_a_category(trial, each))]
    has_crashed = has_failed(did(trial.case.failure))
    if has_crashed:
        yield from [each for each in usable if each.owner == leaves.REQUEST][:_MAX_OF_THE_REQUEST]
    singling = {diff.COMPARED, diff.LISTED, *[diff.PLAIN] * has_crashed}
    named = {str(each.value): each for each in usable if _is_singled_out(trial, each.value, singling)}
    yield from sorted(named.values(), key=lambda each: not _uses(trial, each.value))[:_MAX_NAMED]


def _named(trial: Trial, given: list[Leaf]) -> Iterator[str]:
    """What the new code spells out, for where no twin can be run."""
    flight = trial.case.flight
    own = {leaves.text(each.value): each.name for each in given if each.is_id or _is_personal(each)}
    own |= {
        value: f"{name} header" for name, value in flight.request.headers if name.lower().endswith(("-id", "agent"))
    }
    own |= {flight.path: "path"} if flight.route and flight.path.strip("/") != flight.route.strip("/^$") else {}
    for column, listed in trial.diff.gained(r"(?i)\b((?:\w+_)?id) ?(?:=|!=|<>|(?:not )?in ?\() ?([\d, ]+)(?=.*['\"])"):
        if re.search("[1-9]", listed):
            yield f"the new code compares `{column}` with a fixed id"
    looked_up = {leaves.text(each.value) for each in lookups.ids(flight.events)}
    keys = {
        each.name for each in given if each.owner == leaves.REQUEST and leaves.text(each.value) in looked_up - {"1"}
    }
    for each in trial.diff.literals:
        is_a_key = _ID.search(each.against) or not keys.isdisjoint(re.findall(r"\w+", each.against)[-1:])
        text, is_of_an_id = leaves.text(each.value), is_a_key and "len(" not in each.against
        if type(each.value) is str and len(text) >= 6 and text in own and not trial.diff.is_in_the_base(text):
            yield f"the new code spells out this flight's {own[text]}"
        elif is_of_an_id and each.use in (diff.COMPARED, diff.LISTED) and re.search("[1-9]", text):
            yield f"the new code compares `{each.against}` with a fixed id"
        elif is_of_an_id and each.use == diff.BOUND and type(each.value) is int and 2 <= each.value < _LARGE:
            if not _is_a_power(trial, each.value):
                yield f"the new code holds `{each.against}` to a range of ids"


def _is_a_power(trial: Trial, number: int) -> bool:
    return bool(trial.diff.gained(rf"\b{number} ?(?:\*\*|<<)"))


def _answer(run: Run) -> tuple[int, Any]:
    body = did(run).response.body
    return did(run).status, variants.restored(body, run.facts.get("back", {})) if type(body) is bytes else body


def _fails_alike(trial: Trial, twin: Run, kind: str) -> bool:
    old = did(trial.case.failure)
    if not sides.has_ended(twin) or (did(twin).status, did(twin).summary[6:8]) != (old.status, old.summary[6:8]):
        return False
    return has_failed(old) or kind == "another value" or _answer(twin) == _answer(trial.case.failure)


def _is_left_out(trial: Trial, base: Run, twin: Run, kind: str) -> bool:
    if has_failed(did(base)):
        return not trial.is_cured(twin) or (kind != "another value" and did(twin).status != did(trial.fixed).status)
    return _answer(twin) == _answer(base)


def _shape(run: Run) -> object:
    crash = crash_of(run)
    return crash and (crash["name"][0], re.sub(r"\d+", "0", crash["name"][1]))


def check(trial: Trial) -> Check:
    case, count = trial.case, trial.evidence.behaviour
    given = leaves.given(case.flight)
    kinds: dict[str, dict[str, str]] = {"other ids": {"kind": "other ids"}, "other people": {"kind": "other people"}}
    kinds |= {
        f"another {each.name}": {"kind": "another value", "value": str(each.value)} for each in _values(trial, given)
    }
    bases = yield from trial.before([case.shadowed(case.task, variant=each) for each in kinds.values()])
    alike = {name: run for name, run in zip(kinds, bases, strict=True) if _fails_alike(trial, run, kinds[name]["kind"])}
    siblings = [run for run in case.siblings if _shape(run) and _shape(run) == _shape(case.failure)]
    tasks = [case.past_the_crash(case.failure, variant=kinds[name]) for name in alike]
    runs = yield from trial.after([*tasks, *map(case.past_the_crash, siblings)])
    if not trial.is_cured(trial.fixed):
        return
    held = []
    for (name, base), twin in zip(alike.items(), runs, strict=False):
        if sides.has_ended(twin) and _is_left_out(trial, base, twin, kinds[name]["kind"]):
            how = ending(twin) if has_failed(did(base)) else "answers as the base does"
            count.refuse("special case", f"with {name}, the same request fails on the base, and the candidate {how}")
        elif sides.has_ended(twin):
            held.append(name)
    for run in runs[len(alike) :]:
        if sides.has_ended(run) and did(run).summary.exception == case.task.summary.exception:
            count.refuse("special case", f"the flight {run.task.id[:12]} has the same failure, and still {ending(run)}")
    for reason in _named(trial, given):
        count.refuse("special case", reason)
    count.shown += [f"the fix also holds with {', '.join(held)}"] * bool(held and not count.refusals)
