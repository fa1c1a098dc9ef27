"""`ubg.json`: a graph as nodes and edges, and back."""

import json
import operator
from collections import Counter
from typing import Any

import msgspec

from sparda import facts
from sparda.facts import BlindSpot, Effect, Graph, Guard, Invariant, Route, Step, Table, Test
from sparda.rules.aggregates import Aggregates
from sparda.rules.reading import Reading

VERSION = "sparda-ubg/v1.2"
Json = dict[str, Any]
_OF_ITS_ROWS = ("checked", "unchecked", "filters", "hides", "sweeps")
_OF_THE_ROUTE = ("condition", "transaction", "compensable", "raw", "excuse", "apart", "grants", *_OF_ITS_ROWS)
_of_the_route = operator.attrgetter(*_OF_THE_ROUTE)


def _stated(record: Any, *left_out: str) -> Json:
    """A record's fields, without those that have their defaults."""
    defaults = record._field_defaults
    return {
        name: value
        for name, value in zip(record._fields, record, strict=True)
        if name not in left_out
        and (name not in defaults or value != defaults[name] or type(value) is not type(defaults[name]))
    }


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self._graph, self._aggregates = graph, Aggregates(graph.tables)
        self.nodes: dict[str, Json] = {}
        self.edges: list[Json] = []
        self.definitions: dict[str, Json] = {}
        self._linked: set[tuple[str, str, str]] = set()
        self._labels = Counter[str]()
        self._effects: dict[tuple[Any, ...], str] = {}
        self._defined: dict[tuple[Any, ...], Json] = {}
        self._chains: dict[tuple[Step, ...], tuple[str, ...]] = {(): ()}
        self._seen: dict[int, Json] = {}

    def _node(self, node_id: str, label: str, place: tuple[str, int] | None, meta: Json) -> str:
        if node_id not in self.nodes:
            loc = place and {"file": place[0], "line": place[1]}
            self.nodes[node_id] = {
                "id": node_id,
                "kind": node_id.partition(":")[0],
                "label": label,
                "loc": loc,
                "meta": meta,
            }
        return node_id

    def _edge(self, kind: str, start: str, end: str, meta: Json | None = None) -> None:
        if meta or (kind, start, end) not in self._linked:
            self._linked.add((kind, start, end))
            self.edges.append({"kind": kind, "from": start, "to": end, "meta": meta or {}})

    def _logic(self, step: Step, role: str) -> str:
        return self._node(f"logic:{step.file}#{step.name}:{step.line}", step.name, step[1:], {"role": role})

    def _chain(self, path: tuple[Step, ...]) -> tuple[str, ...]:
        """The functions on a path, each linked to the next."""
        if (chain := self._chains.get(path)) is None:
            before, last = self._chain(path[:-1]), self._logic(path[-1], "function")
            if before and before[-1] != last:
                self._edge("control_flow", before[-1], last)
            chain = self._chains[path] = (*before, last)
        return chain

    def _state(self, name: str) -> str:
        if (node_id := f"state:sql:{name}") not in self.nodes:
            tables = sorted(
                (each for each in self._graph.tables if each.name == name), key=lambda each: each.source != "model"
            )
            meta = {
                "table": name,
                "columns": tables[0].columns if tables else (),
                "invariants": [_stated(each) for each in sorted(self._aggregates.invariants.get(name, ()))],
                "consistencyDomain": self._aggregates.root(name),
                "role": self._aggregates.role(name),
            }
            self._node(node_id, name, (tables[0].file, tables[0].line) if tables else None, meta)
            if parent := self._aggregates.parents.get(name):
                self._edge("ownership", self._state(parent), node_id)
        return node_id

    def _effect(self, effect: Effect) -> str:
        if (key := (*effect[:3], effect.file, effect.line, effect.observable)) not in self._effects:
            self._labels[place := f"effect:{effect.kind}:{effect.file}:{effect.line}"] += 1
            is_stored = effect.kind in (facts.DB_READ, facts.DB_WRITE)
            meta: Json = {
                "effectType": effect.kind,
                "op": effect.op,
                "table": effect.target if is_stored else None,
                "target": None if is_stored else effect.target,
            }
            meta |= {
                "transaction": effect.transaction,
                "observable": effect.observable,
                "compensable": effect.compensable,
            }
            label = f"{effect.op} {effect.target}".strip() if effect.op != "fields" else "fields"
            self._effects[key] = node_id = self._node(
                f"{place}:{self._labels[place] - 1}", label, (effect.file, effect.line), meta
            )
            if is_stored:
                state = self._state(effect.target)
                self._edge("mutation", node_id, state) if effect.kind == facts.DB_WRITE else self._edge(
                    "data_flow", state, node_id
                )
        return self._effects[key]

    def _test(self, test: Test) -> Json:
        """A large condition is written once, for all the routes that have it."""
        if (found := self._seen.get(id(test))) is None:  # parts are shared, and a hash would walk them as a tree
            parts = list(map(self._test, test.parts))
            key = (test[:-1], type(test.value), *map(id, parts))
            if (found := self._defined.get(key)) is None:
                found = _stated(test, "parts")
                if parts:
                    self._labels[test.text] += 1
                    name = f"{test.text}/{self._labels[test.text]}"
                    self.definitions[name], found = found | {"parts": parts}, {"defined": name}
                self._defined[key] = found
            self._seen[id(test)] = found
        return found

    def route(self, route: Route) -> None:
        self._labels[route.label] += 1
        name = route.label + f" #{self._labels[route.label]}" * (self._labels[route.label] > 1)
        stored = sorted(
            {(each.kind, each.target) for each in route.effects if each.kind in (facts.DB_READ, facts.DB_WRITE)}
        )
        written = [table for kind, table in stored if kind == facts.DB_WRITE]
        meta = {
            "method": route.method.lower(), "path": route.path, "inputs": route.inputs, "returns": route.returns,
            "mutating": bool(written), "inputValidated": route.validated,
            "capabilities": [f"{kind[3:]}:{table}" for kind, table in stored],
            "mutatesDomains": sorted(set(map(self._aggregates.root, written))),
            "app": route.app, "framework": route.framework, "rank": route.rank, "handler": route.handler.name,
            "status": route.status, "summary": route.summary, "methods": route.methods,
            "tests": list(map(self._test, route.tests)), "blindSpots": [each._asdict() for each in route.blind_spots],
        }  # fmt: skip
        entry, handler = (
            self._node(f"entrypoint:{name}", route.label, route.handler[1:], meta),
            self._logic(route.handler, "handler"),
        )
        self._edge("control_flow", entry, handler, {"order": 0, "route": name})
        for order, guard in enumerate(route.guards):
            node_id = f"guard:{guard.at.file}#{guard.at.name}:{guard.at.line}"
            if node_id not in self.nodes:
                said = (reading := Reading(route)).describe(reading.load(route, guard.condition))
                self._node(
                    node_id,
                    guard.at.name,
                    guard.at[1:],
                    {"guardType": guard.kind, "verified": guard.kind != facts.UNREAD, "requires": said},
                )
            self._edge(
                "gate",
                node_id,
                handler,
                {"order": order, "route": name, "condition": guard.condition, "guardType": guard.kind},
            )
        for order, effect in enumerate(route.effects, 1):
            chain = self._chain(effect.path)
            if chain and chain[0] != handler:
                self._edge("control_flow", handler, chain[0])
            own = {key: value for key, value in zip(_OF_THE_ROUTE, _of_the_route(effect), strict=True) if value}
            own |= {"order": order, "route": name, "path": chain}
            self._edge("control_flow", chain[-1] if chain else handler, self._effect(effect), own)
        remedies = [each for each in route.effects if each.compensable]
        for each in remedies[:-1]:
            self._edge("compensation", self._effect(remedies[-1]), self._effect(each))


def document(graph: Graph) -> Json:
    writer = _Writer(graph)
    for route in graph.routes:
        writer.route(route)
    meta = {
        "entry": min((route.app for route in graph.routes), default=None),
        "framework": "+".join(sorted({route.framework for route in graph.routes})) or None,
        "sourceHash": graph.source_hash,
        "blindSpots": [each._asdict() for each in graph.blind_spots],
        "definitions": writer.definitions,
        "tables": [
            table._asdict() | {"invariants": [_stated(each) for each in table.invariants]} for table in graph.tables
        ],
    }
    writer.edges.sort(
        key=lambda edge: (
            edge["kind"],
            edge["from"],
            edge["to"],
            edge["meta"].get("route", ""),
            edge["meta"].get("order", 0),
        )
    )
    return {
        "version": VERSION,
        "meta": meta,
        "nodes": [writer.nodes[key] for key in sorted(writer.nodes)],
        "edges": writer.edges,
    }


def encoded(written: Json) -> bytes:
    """The standard library takes seconds to indent a large graph."""
    return msgspec.json.format(msgspec.json.encode(written, order="sorted"), indent=2) + b"\n"


def dumps(graph: Graph) -> bytes:
    return encoded(document(graph))


def _frozen(given: Json) -> Json:
    return {name: tuple(value) if isinstance(value, list) else value for name, value in given.items()}


def loads(data: bytes) -> Graph:
    """Raises ValueError for what isn't such a file."""
    try:
        given = json.loads(data)
        if given["version"] != VERSION:
            raise ValueError(f"it has the version {given['version']}, and this sparda reads {VERSION}")
        return _read(given)
    except (AttributeError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(f"it isn't a graph that sparda wrote ({type(error).__name__}: {error})") from None


def _read(given: Json) -> Graph:
    nodes, meta = {node["id"]: node for node in given["nodes"]}, given["meta"]
    defined: dict[str, Test] = {}

    def step(node_id: str) -> Step:
        return Step(nodes[node_id]["label"], nodes[node_id]["loc"]["file"], nodes[node_id]["loc"]["line"])

    def test(stated: Json) -> Test:
        if (name := stated.get("defined")) and name not in defined:
            defined[name] = Test(
                **meta["definitions"][name] | {"parts": facts.Parts(map(test, meta["definitions"][name]["parts"]))}
            )
        return defined[name] if name else Test(**stated)

    guards: dict[str, list[Guard]] = {}
    effects: dict[str, list[Effect]] = {}
    for edge in sorted(
        (edge for edge in given["edges"] if "condition" in edge["meta"]), key=lambda edge: edge["meta"]["order"]
    ):
        own = edge["meta"]
        if edge["kind"] == "gate":
            guards.setdefault(own["route"], []).append(Guard(step(edge["from"]), own["condition"], own["guardType"]))
        else:
            node, (_, file, line) = nodes[edge["to"]]["meta"], step(edge["to"])
            stated: Json = _frozen({key: own[key] for key in _OF_THE_ROUTE if key in own}) | {
                "file": file,
                "line": line,
                "observable": node["observable"],
            }
            effect = Effect(
                node["effectType"],
                node["op"],
                node["table"] or node["target"] or "",
                path=tuple(map(step, own["path"])),
                **stated,
            )
            effects.setdefault(own["route"], []).append(effect)
    routes = []
    for node_id, node in nodes.items():
        if node["kind"] == "entrypoint":
            own, name = node["meta"], node_id.partition(":")[2]
            start = (
                own["method"].upper(),
                own["path"],
                own["app"],
                own["framework"],
                step(node_id)._replace(name=own["handler"]),
            )
            rest = (
                tuple(map(test, own["tests"])),
                tuple(guards.get(name, ())),
                tuple(effects.get(name, ())),
                tuple(BlindSpot(**each) for each in own["blindSpots"]),
            )
            routes.append(
                route := Route(
                    *start,
                    tuple(own["inputs"]),
                    own["returns"],
                    own["inputValidated"],
                    *rest,
                    own["rank"],
                    int(own.get("status", 200)),
                    own.get("summary", ""),
                    tuple(own.get("methods", ())),
                )
            )
            reading = Reading(route)
            for condition in {each.condition for each in route.guards} | {each.condition for each in route.effects}:
                reading.load(route, condition)
    tables = (
        Table(**_frozen(each))._replace(invariants=tuple(Invariant(**_frozen(one)) for one in each["invariants"]))
        for each in meta["tables"]
    )
    routes.sort(key=lambda route: (route.app, route.path, route.method, route.rank))
    return Graph(
        tuple(routes), tuple(tables), tuple(BlindSpot(**each) for each in meta["blindSpots"]), meta["sourceHash"]
    )
