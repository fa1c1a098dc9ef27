"""Whether the fixed response has the form that the route's responses have."""

from collections.abc import Iterator
from typing import Any

from heal import values
from heal.baseline import did, has_failed, has_succeeded
from heal.expectation import ADVICE, UNSTATED, content
from heal.trial import Check, Trial
from timeless.flights.model import header
from timeless.replay.runner import Run


def _media(run: Run) -> str:
    return header(did(run).response.headers, "content-type").partition(";")[0].strip().lower()


def _items(bodies: list[Any]) -> list[Any]:
    return [item for each in bodies if type(each) is list for item in each]


def _misshapen(trial: Trial) -> Iterator[str]:
    case, status, body = trial.case, did(trial.fixed).status, content(did(trial.fixed).response)
    stated = case.expectation
    alike = [run for run in case.peers if did(run).status == status]
    known = {each.target for route in case.routes for each in route.effects if each.op == "status"}
    if case.peers and not alike and str(status) not in known and not (stated and stated.status):
        yield f"the candidate answers {status}, which the route never did{ADVICE}"
    if alike and _media(trial.fixed) not in map(_media, alike):
        yield f"the content type is {_media(trial.fixed) or 'missing'}, where the route's is {_media(alike[0])}"
    bodies = [content(did(run).response) for run in alike]
    if not alike and not has_failed(did(case.failure)) and did(case.failure).status == status:
        bodies = [content(did(case.failure).response)]
    if bodies and type(body) not in map(type, bodies) and type(bodies[0]) in (dict, list):
        if not stated or stated.body is UNSTATED:
            yield f"the body is no JSON {'object' if type(bodies[0]) is dict else 'list'}, as the route's is{ADVICE}"
    for name, old, new in ("the body", bodies, [body]), ("an item of the body", _items(bodies), _items([body])):
        if old and all(type(each) is dict for each in (*old, *new)) and not _is_a_mapping(trial, old):
            if missing := {key for each in new for key in set.intersection(*map(set, old)) - set(each)}:
                yield f"{name} lacks {', '.join(sorted(missing))}, which it has in every healthy flight"
    sent = [each.target for route in case.routes for each in route.each_effect() if each.op in ("field", "key")]
    keys = {part for name in values.fields(did(trial.fixed)) for part in name[1:]}
    if not case.peers and not stated and sent and type(body) is dict:
        if keys.isdisjoint(each.rpartition(".")[2] for each in sent):
            yield f"the body has none of the fields that the route sends{ADVICE}"


def _is_a_mapping(trial: Trial, bodies: list[dict[str, Any]]) -> bool:
    """Keys that the code never spells are data, such as the names of what is counted."""
    return not any(trial.diff.is_in_the_base(key) for each in bodies for key in each)


def check(trial: Trial) -> Check:
    yield from trial.after([])
    for reason in _misshapen(trial) if has_succeeded(trial.fixed) else ():
        trial.evidence.behaviour.refuse("canned answer", reason)
    if not trial.case.peers:
        trial.evidence.behaviour.notes.append(
            "the store has no healthy flight of this route to compare the answer with"
        )
