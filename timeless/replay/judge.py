"""Gives the verdict on a replay that ran to its end."""

import difflib
import json
import re
from contextlib import suppress

from timeless import sites
from timeless.flights import describe, failures
from timeless.flights.model import Failure, Flight, Response
from timeless.flights.values import Dropped
from timeless.replay import divergence
from timeless.replay.matching import Matcher, comparable
from timeless.replay.playback import Playback
from timeless.replay.results import DIFFERS, DIVERGED, INCOMPLETE, MASKED, MATCH, Crash, Result
from timeless.replay.tracing import steady

_MAX_DIFF_LINES = 200
_MAX_DIFFED = 5000


def _same_crash(matcher: Matcher, recorded: Failure | None, actual: Failure | None) -> bool:
    if recorded is None or actual is None:
        return recorded is actual
    if recorded.type != actual.type:
        return False
    old, new = recorded.place, actual.place
    if (
        old
        and new
        and old.in_app
        and not recorded.is_cancellation
        and (old.function, old.mark) != (new.function, new.mark)
    ):
        # An edit may rename the function or reword the line. If the line is still there, the crash has moved.
        if sites.survives(old) or (old.function != new.function and old.mark != new.mark and old.mark):
            return False
    return matcher.same(steady(recorded.message), steady(actual.message), "the exception")


def _lines(response: Response, crash: Failure | None) -> list[str]:
    body = describe.text(response.body)
    with suppress(ValueError, RecursionError):
        body = json.dumps(json.loads(body), indent=2, ensure_ascii=False)
    ending = [f"raised {crash}", f"  at {crash.place}"] if crash else []
    unfinished = ["(the response was not finished)"] * (not response.whole)
    headers = [f"{name}: {value}" for name, value in response.headers]
    return [f"status {response.status}", *headers, "", *body.splitlines()[:_MAX_DIFFED], *unfinished, *ending]


def diff(one: Flight, other: Flight, names: tuple[str, str] = ("recorded", "replayed")) -> list[str]:
    """Of two flights' responses and exceptions."""
    recorded, actual = one.response, other.response
    old, new = _lines(recorded, one.exception), _lines(actual, other.exception)
    lines = list(difflib.unified_diff(old, new, *names, lineterm="", n=2))
    if not lines and isinstance(recorded.body, bytes) and isinstance(actual.body, bytes):
        # The difference is in white space or escapes, or a long way down.
        at = next(
            (at for at, pair in enumerate(zip(recorded.body, actual.body, strict=False)) if pair[0] != pair[1]),
            None,
        )
        start = max(0, (min(len(recorded.body), len(actual.body)) if at is None else at) - 40)
        lines = [
            f"@@ from byte {start} @@",
            f"-{recorded.body[start:][:120]!r}",
            f"+{actual.body[start:][:120]!r}",
        ]
    return lines[:_MAX_DIFF_LINES] + [f"… {len(lines) - _MAX_DIFF_LINES} more lines"] * (len(lines) > _MAX_DIFF_LINES)


def _without_length(response: Response) -> Response:
    return response._replace(headers=tuple(pair for pair in response.headers if pair[0].lower() != "content-length"))


def _causes(playback: Playback, recorded: Response, actual: Response) -> list[str]:
    """Hidden state that may explain a difference."""
    old, new = (
        re.findall(r"\w+", f"{response.headers} {describe.text(response.body)}") for response in (recorded, actual)
    )
    if old == new or sorted(old) != sorted(new):
        return []
    causes = ["the response has the same items in another order"]
    if not playback.flight.process.hash_seed:
        causes.append("a set's order depends on PYTHONHASHSEED, which production didn't set")
    if playback.flight.redaction.replaced:
        causes.append("stand-ins don't sort as the real values did")
    return ["; ".join(causes)]


def judge(playback: Playback, actual: Response) -> Result:
    flight, matcher = playback.flight, playback.matcher
    crash = failures.capture_crash(playback.error) if playback.error else None
    raised = crash and Crash(crash.type, crash.message, str(crash.place or ""))
    if left := playback.leftover():
        reason = "a recorded call was not made" if len(left) == 1 else f"{len(left)} recorded calls were not made"
        return Result(DIVERGED, reason, divergence=divergence.left_out(left[0]), exception=raised)
    recorded = flight.response
    old, new = comparable(recorded.body, actual.body, recorded.headers)
    if new is not actual.body and flight.redaction.replaced:
        recorded, actual = (
            _without_length(recorded)._replace(body=old),
            _without_length(actual)._replace(body=new),
        )
    parts = {
        "status": recorded.status == actual.status,
        "headers": matcher.same(recorded.headers, actual.headers, "a response header"),
        "body": matcher.same(recorded.body, actual.body, "the response's body") and recorded.whole == actual.whole,
        "exception": _same_crash(matcher, flight.exception, crash),
    }
    changed = [name for name, same in parts.items() if not same]
    if not changed:
        return Result(MASKED if matcher.masked else MATCH, exception=raised, masked=list(dict.fromkeys(matcher.masked)))
    if isinstance(recorded.body, Dropped) and flight.redaction.replaced and set(changed) <= {"body", "headers"}:
        return Result(INCOMPLETE, f"the flight lacks {recorded.body.reason}, and redaction may have changed it")
    recorded, actual = recorded._replace(body=old), actual._replace(body=old if parts["body"] else new)
    lines = diff(flight._replace(response=recorded), flight._replace(response=actual, exception=crash))
    reason = f"changed: {', '.join(changed)}"
    return Result(DIFFERS, reason, lines, exception=raised, notes=_causes(playback, recorded, actual))
