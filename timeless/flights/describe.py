"""Events and values in words, for timelines and reports."""

import datetime as dt
import json
from typing import Any

from timeless.flights import model
from timeless.flights.model import Event
from timeless.flights.values import SEQUENCES, Dropped, Instance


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
    return (
        shown if isinstance(shown, str) and type(value) is not str else json.dumps(shown, ensure_ascii=False)
    )


def question(source: str, call: str, ask: Any) -> str:
    if source == model.DATABASE and type(ask) is dict and "sql" in ask:
        parameters = f"  {text(ask['parameters'])}" if ask["parameters"] else ""
        return " ".join(ask["sql"].split()) + parameters
    if source == model.DATABASE:
        return call.upper() + (f" {text(ask)}" if ask else "")
    if source == model.HTTP and type(ask) is dict:
        url = ask["origin"] + ask["path"] + "?" * bool(ask["query"]) + ask["query"]
        return f"{ask['method']} {url}" + (f"  {text(ask['body'])}" if ask["body"] else "")
    if source == model.HTTP:
        return "the next part of a reply's body"
    if type(ask) is dict:
        arguments = {name: value for name, value in ask.items() if name != "secrets"}
        arguments = (ask["secrets"] if source == model.KEY else {}) | arguments
        return f"{call}({', '.join(f'{name}={text(value)}' for name, value in arguments.items() if value is not None)})"
    return call


def answer(event: Event) -> str:
    value = event.answer
    if event.error:
        return f"raised {event.error}"
    if event.source == model.DATABASE and type(value) is dict and "rows" in value:
        if value["columns"] is None:
            return f"{value['count']} changed" if value["count"] >= 0 else "done"
        rows = value["rows"]
        return f"{len(rows)} row{'s' * (len(rows) != 1)}" + (f": {text(rows[0])}" if rows else "")
    if event.source == model.HTTP and type(value) is dict:
        return f"{value['status']}  {text(value['body'])}"
    if event.source == model.CLOCK and event.call == "time":
        return moment(value).isoformat()
    return "" if value is None and event.source != model.OWN else text(value)


def moment(time_ns: int) -> dt.datetime:
    return dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(microseconds=time_ns // 1000)
