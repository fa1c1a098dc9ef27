"""Events and values in words, for timelines and reports."""

import datetime as dt
import json
from typing import Any

from timeless.flights import model
from timeless.flights.model import Body, Event, Headers, Summary
from timeless.flights.values import SEQUENCES, Dropped, Instance
from timeless.redaction import encodings


def plain(value: Any) -> Any:
    """A recorded value as JSON can hold it."""
    cls = type(value)
    if value is None or cls in (bool, str) or (cls is int and value.bit_length() < 4096):
        return value
    if cls is float:
        return value if value - value == 0 else repr(value)
    if cls in SEQUENCES:
        return [plain(item) for item in value]
    if hasattr(value, "items"):
        return {key if type(key) is str else text(key): plain(item) for key, item in value.items()}
    if cls is Instance:
        return plain(value.state)
    if cls is Dropped:
        return f"<dropped: {value.reason}, {value.size} bytes>"
    if cls is bytes:
        return value.decode(errors="backslashreplace")
    return hex(value) if cls is int else str(value)


def text(value: Any) -> str:
    shown = plain(value)
    return shown if isinstance(shown, str) and type(value) is not str else json.dumps(shown, ensure_ascii=False)


def _call(call: str, arguments: dict[Any, Any]) -> str:
    given = (f"{name}={text(value)}" for name, value in arguments.items() if value is not None)
    return f"{call}({', '.join(given)})"


def question(source: str, call: str, ask: Any) -> str:
    match source, ask:
        case model.DATABASE, {"sql": str(sql), "parameters": parameters}:
            return " ".join(sql.split()) + (f"  {text(parameters)}" if parameters else "")
        case model.DATABASE, _:
            return call.upper() + (f" {text(ask)}" if ask else "")
        case model.HTTP, {"method": method, "origin": origin, "path": path, "query": query, "body": body}:
            return f"{method} {origin}{path}{'?' * bool(query)}{query}" + (f"  {text(body)}" if body else "")
        case model.HTTP, int():
            return "the next part of a reply's body"
        case model.CACHE, {"arguments": list(arguments)}:
            return " ".join([call, *map(text, arguments)])
        case model.KEY, {"secrets": dict(secrets), **others}:
            return _call(call, secrets | others)
    return _call(call, ask) if type(ask) is dict else call


def answer(event: Event) -> str:
    if event.error:
        return f"raised {event.error}"
    match event.source, event.answer:
        case model.DATABASE, {"columns": None, "count": count}:
            return f"{count} changed" if type(count) is int and count >= 0 else "done"
        case model.DATABASE, {"rows": list(rows)}:
            return f"{len(rows)} row{'s' * (len(rows) != 1)}" + (f": {', '.join(map(text, rows))}" if rows else "")
        case model.HTTP, {"status": status, "body": body}:
            return f"{status}  {text(body)}"
        case model.CLOCK, int(time_ns) if event.call == "time":
            return moment(time_ns).isoformat()
        case model.RANDOM, bytes(drawn):
            return drawn.hex()
    return "" if event.answer is None and event.source != model.OWN else text(event.answer)


def moment(time_ns: int) -> dt.datetime:
    return dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(microseconds=time_ns // 1000)


def summary(flight_id: str, summary: Summary) -> dict[str, Any]:
    return {
        "id": flight_id,
        "time": moment(summary.time_ns).isoformat(),
        "method": summary.method,
        "path": summary.path,
        "route": summary.route or None,
        "status": summary.status,
        "duration_ms": summary.duration / 1000,
        "incomplete": summary.incomplete,
        "service": summary.service,
        "release": summary.release or None,
        "request_id": summary.request_id or None,
        "trace_id": summary.trace_id or None,
    }


def body(headers: Headers, content: Body) -> str:
    stream = isinstance(content, bytes) and model.header(headers, "content-encoding") and encodings.inflated(content)
    return text(stream[0] if stream else content)


def is_shown(event: Event) -> bool:
    return not (event.source == model.HTTP and event.call == "read" and not event.error) and event.call != "responded"
