"""Gathers the twin's samples, from flights and from the running app's read tools."""

import json
import time
from collections.abc import Iterator
from typing import Any

from sparda.doubles import samples
from sparda.doubles.samples import Sample
from sparda.tools import catalog, grammar
from sparda.tools.backend import Backend
from sparda.tools.catalog import Call, Json, Refused, Tool
from sparda.tools.client import Client, Reply
from timeless.errors import UnusableInput
from timeless.flights import container, model
from timeless.flights.model import Event, Flight, Process, Redaction, Request, Response
from timeless.flights.store import Store
from timeless.redaction.redactor import Redactor

Learned = tuple[str, Sample]  # with its route's key
_IDS_PER_ROUTE, _LOOKED_AT = 3, 50


def from_flights(backend: Backend, store: Store) -> Iterator[Learned]:
    """The latest first. A write's sample is never served: it only shows `evolve` what the write gives."""
    counts: dict[tuple[str, str], int] = {}
    for listed in reversed(store.listing()[0]):
        summary = listed.summary
        kind = summary.method, summary.route or summary.path
        if not 200 <= summary.status < 300 or counts.get(kind, 0) >= _LOOKED_AT:
            continue
        counts[kind] = counts.get(kind, 0) + 1
        if endpoint := backend.table.find(summary.method, summary.path):
            store.fetch([file := store.folder / listed.name])
            try:
                sample = samples.of_flight(container.load(file))
            except UnusableInput:
                continue  # `timeless ls` names a damaged one
            yield from [(endpoint.key, sample)] if sample else ()


def _reads(tool: Tool, data: Any) -> Iterator[Event]:
    """A name under the key `customer` looks harmless. As the query that the graph says it came from, it doesn't."""
    columns = {name: each.get("x-sparda-column") for name, each in catalog.fields(tool.endpoint.route.returns or {})}
    values: dict[str, list[list[Any]]] = {}
    for name, value in catalog.leaves(data):
        if column := columns.get(name):
            values.setdefault(column, []).append([value])
    for column, rows in values.items():
        table, _, name = column.rpartition(".")
        asked = {"sql": f'SELECT "{name}" FROM "{table}"', "parameters": []}
        yield Event(model.DATABASE, "execute", "", asked, {"columns": [[name]], "rows": rows}, None, None, 0, 0)


def _redacted(redactor: Redactor, call: Call, reply: Reply, credentials: dict[str, str]) -> Sample | None:
    endpoint = call.tool.endpoint
    given = tuple(("authorization", value) for value in credentials.values())  # whatever their own names
    request = Request("asgi", "GET", call.path, call.target.partition("?")[2], given, b"", (), True, {})
    body = json.dumps(reply.data, ensure_ascii=False).encode()
    response = Response(reply.status, (("content-type", "application/json"),), body, True)
    events = tuple(_reads(call.tool, reply.data))
    flight = Flight(
        "",
        time.time_ns(),
        0,
        0,
        "",
        "",
        endpoint.path,
        request,
        response,
        None,
        events,
        (),
        (),
        {},
        Redaction(),
        Process(),
    )
    return samples.of_flight(redactor.redact(flight, endpoint.values(call.path)))


def from_app(backend: Backend, client: Client, redactor: Redactor, skipped: dict[str, str]) -> Iterator[Learned]:
    """Ids for one route come from another's answer. `skipped` gets the reason for each read that gave no sample."""
    tools = backend.every_tool.values()
    reads = [
        each
        for each in tools
        if each.is_enabled and not each.writes and (each.name in backend.tools or not backend.settings.router)
    ]
    skipped |= {
        each.name: f"it {each.endpoint.writes}"
        for each in tools
        if each.endpoint.method == "GET" and each.endpoint.writes
    }
    wanted = {
        each: [field for field in grammar.inputs(each) if field.name in each.schema["required"]] for each in reads
    }
    waiting: list[tuple[Tool, Json]] = [(each, {}) for each in reads if not each.schema["required"]]
    skipped |= {each.name: "no answer gave a value for its arguments" for each in reads if each.schema["required"]}
    asked, learned = {each: list[Json]() for each in reads}, set[str]()
    for tool, arguments in waiting:
        try:
            reply = client.send(backend.settings, call := tool.call(arguments, backend.table))
        except Refused:
            continue
        is_json = reply.data is not reply.text and not reply.is_cut
        if reply.is_simulated:
            raise UnusableInput(f"a twin or a mirror answers at {backend.settings.url}, and not the app")
        if not (reply.is_ok and is_json and (sample := _redacted(redactor, call, reply, client.credentials))):
            why = "only JSON of up to 256 kB is learned live" if reply.is_ok else f"it answered {reply.status}"
            skipped |= {} if tool.name in learned else {tool.name: why}
            continue
        learned.add(tool.name)
        skipped.pop(tool.name, None)
        yield tool.endpoint.key, sample
        real, outputs = list(catalog.leaves(reply.data)), grammar.outputs(tool, [sample])
        held = [(field, arguments[field.name]) for field in wanted[tool]]
        for output in outputs:
            for value in [value for name, value in real if name == output.name and value is not None][:_IDS_PER_ROUTE]:
                for other in (each for each in reads if wanted[each] and len(asked[each]) < _IDS_PER_ROUTE):
                    new = {
                        each.name: one
                        for each in wanted[other]
                        for field, one in (*held, (output, value))
                        if field.names_same(each)
                    }
                    if len(new) == len(other.schema["required"]) and new not in asked[other]:
                        asked[other].append(new)
                        waiting.append((other, new))


def gathered(learned: list[Learned], earlier: dict[str, list[Sample]]) -> dict[str, list[Sample]]:
    """A route that has new samples loses its old ones, whose shape may be outdated."""
    found: dict[str, dict[tuple[str, str], Sample]] = {}
    for key, sample in learned:
        found.setdefault(key, {}).setdefault((sample.path, sample.query), sample)
    return earlier | {key: list(each.values())[: samples.PER_ROUTE] for key, each in found.items()}
