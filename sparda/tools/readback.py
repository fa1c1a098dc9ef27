"""After a write, reads what it changed. Only a comparison that could have failed counts as proof."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from sparda import facts
from sparda.doubles.placeholders import type_of
from sparda.tools import catalog, grammar
from sparda.tools.backend import Backend
from sparda.tools.catalog import BODY, Call, Json, Refused, Tool
from sparda.tools.client import Reply, Unanswered

CONFIRMED, CONTRADICTED, UNCOMPARED, UNAVAILABLE = "confirmed", "contradicted", "uncompared", "unavailable"
_GONE = (404, 410)


def _typed(tool: Tool, values: dict[str, Any]) -> Json:
    def one(name: str, value: Any) -> Any:
        is_whole = type_of(tool.schema["properties"][name]) == "integer" and str(value).isdecimal()
        return int(value) if is_whole and len(str(value)) < 30 else catalog.as_text(value)

    own = {each["name"]: name for name, each in tool.inputs.items() if each["in"] == "path"}
    return {own[name]: one(own[name], value) for name, value in values.items()}


def _record(data: Any) -> Json:
    """Without an envelope such as `{"article": {…}}`."""
    while isinstance(data, dict) and not any(map(_is_key, data)):
        inner = [each for each in data.values() if isinstance(each, dict)]
        if len(inner) != 1 or (len(data) > 1 and "data" not in data):
            break
        data = inner[0]
    return data if isinstance(data, dict) else {}


def _is_key(name: str) -> bool:
    return name.lstrip("_").lower() in ("id", "uuid", "slug")


def _is_of_one(tool: Tool) -> bool:
    return tool.endpoint.key.rstrip("/").endswith("{}")


def _readers(backend: Backend, call: Call, reply: Reply) -> Iterator[tuple[Tool, Json, bool]]:
    """Reads that show the resource, the best first, and whether each is of that one alone."""
    reads = {each.endpoint.key: each for each in backend.tools.values() if each.is_enabled and not each.writes}
    written, path = call.tool.endpoint, call.path.rstrip("/")

    def at(path: str, is_own: bool) -> Iterator[tuple[Tool, Json, bool]]:
        if (endpoint := backend.table.find("GET", path or "/")) and (tool := reads.get(endpoint.key)):
            yield tool, _typed(tool, endpoint.values(path or "/")), is_own

    if reply.is_ok and reply.location:
        with suppress(ValueError):
            yield from at(
                unquote(urlsplit(reply.location).path).removeprefix(urlsplit(backend.settings.url).path), True
            )
    record = _record(reply.data)
    if written.method != "DELETE":  # a new resource, or one whose slug has changed
        holder = path if written.method == "POST" else path.rpartition("/")[0]
        for tool in reads.values():
            names = list(tool.endpoint.parameters)
            if tool.endpoint.key[4:].rstrip("/") == written.key.partition(" ")[2].rstrip("/") + "/{}" * (
                holder == path
            ):
                wanted = next((each.key for each in grammar.inputs(tool) if names and each.name == names[-1]), "id")
                value = next(filter(None, map(record.get, (*names[-1:], wanted, f"_{wanted}"))), None)
                if type(value) in (str, int) and _is_of_one(tool):
                    yield from at(f"{holder}/{value}", True)
    # `/users/signup` fits `/users/{id}`, and is no user.
    shape = written.key.partition(" ")[2].rstrip("/") + "/"
    yield from (
        each for each in at(path, written.method != "POST") if f"{each[0].endpoint.key[4:].rstrip('/')}/" == shape
    )
    for link in grammar.links([call.tool, *reads.values()], {}):
        is_the_record = (
            link.output.name.count(".") < 2
            and "[]" not in link.output.name
            and _is_key(link.output.name.rpartition(".")[2])
        )
        if (
            link.source is call.tool
            and is_the_record
            and _is_of_one(link.target)
            and [link.input.name] == link.target.schema["required"]
        ):
            if (value := dict(catalog.leaves(reply.data)).get(link.output.name)) is not None:
                yield link.target, {link.input.name: value}, False
    while path := path.rpartition("/")[0]:
        yield from (each for each in at(path, False) if shape.startswith(f"{each[0].endpoint.key[4:].rstrip('/')}/"))
    tables = set(written.tables(facts.DB_WRITE))
    for tool in reads.values():
        if not tool.schema["required"] and tables & {
            each.target for each in tool.endpoint.route.effects if each.op == "rows"
        }:
            yield tool, {}, False


def _records(data: Any) -> Iterator[Json]:
    if isinstance(data, dict):
        yield data
    for each in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _records(each)


def _same(one: Any, other: Any) -> bool:
    return bool(one == other or catalog.as_text(one) == catalog.as_text(other))


def _holds(stored: Any, sent: Any) -> bool | None:
    """None where the two have different shapes, as when ids are sent and records come back."""
    if isinstance(sent, dict) and isinstance(stored, dict):
        found = [_holds(stored[name], each) for name, each in sent.items() if name in stored]
    elif isinstance(sent, list) and isinstance(stored, list) and len(sent) == len(stored):
        if not any(isinstance(each, dict | list) for each in (*sent, *stored)):
            return sorted(map(catalog.as_text, sent)) == sorted(map(catalog.as_text, stored))
        found = [True if all(map(_holds, stored, sent)) else None]  # their order may be another
    elif any(isinstance(each, dict | list) for each in (sent, stored)):
        return False if type(sent) is type(stored) or None in (sent, stored) else None
    else:
        return _same(stored, sent)
    return False if False in found else True if found and all(found) else None


def _of_a_delete(call: Call, read: Reply, is_own: bool) -> tuple[str, str]:
    if is_own and read.status in _GONE:
        return CONFIRMED, "it isn't there now"
    if not read.is_ok:
        return UNAVAILABLE, f"the read answered {read.status}"
    is_of_the_whole = is_own and _is_of_one(call.tool) and "?" not in call.target and not call.body
    return (CONTRADICTED, "it can still be read") if is_of_the_whole else (UNCOMPARED, "no route reads just that")


def _compared(call: Call, reply: Reply, tool: Tool, read: Reply, is_own: bool) -> tuple[str, str]:
    if call.tool.endpoint.method == "DELETE":
        return _of_a_delete(call, read, is_own)
    if not read.is_ok:
        is_missing = is_own and read.status in _GONE
        return (CONTRADICTED, "it isn't there") if is_missing else (UNAVAILABLE, f"the read answered {read.status}")
    keys = {name: value for name, value in _record(reply.data).items() if _is_key(name) and value is not None}
    # A comment and the note that it is on may well have the same id.
    holder = tool.endpoint.key[4:].rstrip("/")
    is_a_parent = _is_of_one(tool) and call.tool.endpoint.key.partition(" ")[2].startswith(f"{holder}/")
    listed = (each for each in _records(read.data) if keys and all(_same(each.get(name), keys[name]) for name in keys))
    if not (stored := _record(read.data) if is_own else None if is_a_parent else next(listed, None)):
        return UNCOMPARED, "the resource couldn't be told apart in what was read"
    sent = {name: each for name, each in _record(call.arguments.get(BODY)).items() if name in stored}
    held = {name: _holds(stored[name], each) for name, each in sent.items()}
    if differing := [name for name, each in held.items() if each is False]:
        return CONTRADICTED, f"not as it was sent: {', '.join(differing[:20])}"
    if unlike := [name for name, each in held.items() if each is None]:
        return UNCOMPARED, f"it shows these in another form: {', '.join(unlike[:20])}"
    if shared := [name for name in held if not _is_key(name)]:
        return CONFIRMED, f"as it was sent: {', '.join(shared[:20])}"
    if grammar.role(call.tool) == "create" and keys and all(_same(stored.get(name), keys[name]) for name in keys):
        is_new = not any(catalog.as_text(value) in call.path.split("/") for value in keys.values())
        if is_new and (reply.status == 201 or call.tool.endpoint.tables(facts.DB_WRITE)):
            return CONFIRMED, "it is there, under the id that the write gave"
    return UNCOMPARED, "it shows none of the fields that were sent"


def proof(backend: Backend, call: Call, reply: Reply, send: Callable[[Call], Reply]) -> tuple[Json, Reply | None]:
    if reply.is_simulated:
        return {"verdict": UNAVAILABLE, "detail": "the write was simulated"}, None
    for tool, arguments, is_own in _readers(backend, call, reply):
        try:
            read = send(reading := tool.call(arguments, backend.table))
        except Refused:
            continue
        except Unanswered as problem:
            return {"verdict": UNAVAILABLE, "detail": str(problem)}, None
        verdict, detail = _compared(call, reply, tool, read, is_own)
        if verdict == CONFIRMED and not reply.is_ok:
            verdict, detail = UNCOMPARED, f"the write was redirected, and may not have been made. Now {detail}"
        return {"verdict": verdict, "detail": detail, "tool": tool.name, "path": reading.target}, read
    return {"verdict": UNAVAILABLE, "detail": "no enabled read tool shows what this wrote"}, None
