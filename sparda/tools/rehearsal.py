"""The twin, in memory and with a state: a chain of calls can create, read and delete in it."""

import itertools
import uuid
from collections.abc import Mapping
from typing import Any

from sparda import endpoints
from sparda.doubles import placeholders
from sparda.doubles.samples import Sample
from sparda.tools import catalog, grammar
from sparda.tools.backend import Backend
from sparda.tools.catalog import TOKEN, Json, Refused, Tool
from sparda.tools.grammar import Field
from sparda.tools.memory import Step


class Broken(Exception):
    pass


def _put(arguments: Json, name: str, value: Any) -> None:
    *outer, last = [name] if not name.startswith(f"{catalog.BODY}.") else name.split(".")
    for each in outer:
        if not isinstance(arguments := arguments.setdefault(each, {}), dict):
            raise Broken(f"there is no input {name}")
    arguments[last] = value


class Rehearsal:
    def __init__(self, backend: Backend, samples: Mapping[str, list[Sample]]) -> None:
        self._table, self._samples = backend.table, samples
        self.tools = {each.endpoint.key: each for each in backend.every_tool.values()}
        self.inputs = {key: grammar.inputs(each) for key, each in self.tools.items()}
        self.outputs = {key: grammar.outputs(each, samples.get(key, ())) for key, each in self.tools.items()}
        self._serial = itertools.count(1)

    def _answer(self, tool: Tool, rows: dict[str, tuple[Field, str]], asked: list[tuple[Field, Any]]) -> Json:
        """A sample's fields, or else the schema's. Each key names a row of its own, or the one that was asked for."""
        key = tool.endpoint.key
        bodies = [each.json for each in self._samples.get(key, ())] or [
            placeholders.of(tool.endpoint.route.returns or {})
        ]
        answer = {name: value for body in reversed(bodies) for name, value in catalog.leaves(body)}
        formats = dict(catalog.fields(tool.endpoint.route.returns or {}))
        for field in (each for each in self.outputs[key] if each.name in answer):
            number = next(self._serial)
            is_number = field.type in ("integer", "number")
            is_uuid = field.key == "id" or formats.get(field.name, {}).get("format") == "uuid"
            new = number if is_number else str(uuid.UUID(int=number, version=4)) if is_uuid else f"row-{number}"
            same = (value for wanted, value in asked if "[]" not in field.name and field.names_same(wanted))
            answer[field.name] = value = next(same, new)
            rows.setdefault(str(value), (field, ""))
        return answer

    def _step(self, step: Step, answers: list[Json], rows: dict[str, tuple[Field, str]]) -> Json:
        if not (tool := self.tools.get(key := endpoints.key(step.route))):
            raise Broken(f"{step.route} is no longer a route")
        wanted, asked = {each.name: each for each in self.inputs[key]}, []
        known = tool.schema["properties"]
        arguments = {name: placeholders.of(known[name]) for name in tool.schema["required"] if name != TOKEN}
        for feed in step.feeds:
            if feed.step > len(answers) or answers[feed.step - 1].get(feed.output) is None:
                raise Broken(f"step {feed.step} has given no {feed.output} by then")
            if feed.input not in wanted:
                raise Broken(f"{tool.name} looks nothing up by {feed.input}")
            asked.append((field := wanted[feed.input], value := answers[feed.step - 1][feed.output]))
            row = rows.get(str(value))
            is_free = row and not row[0].type and field.type in ("integer", "number")  # no type is known of it
            _put(arguments, feed.input, 1 if is_free else value)
        fed = {each.input for each in step.feeds}
        if unfed := [name for name, each in tool.inputs.items() if each["in"] == "path" and name not in fed]:
            raise Broken(f"nothing gives {tool.name} its {unfed[0]}")
        try:
            tool.call(arguments, self._table)
        except Refused as refused:
            raise Broken(f"{tool.name} refuses its arguments: {str(refused).partition(':')[0]} doesn't fit") from None
        for field, value in asked:
            source, deleted_by = rows.get(str(value), (None, ""))
            if deleted_by or not source or not source.names_same(field):
                why = f"{deleted_by} has deleted it" if deleted_by else f"its {field.name} names something else"
                raise Broken(f"{tool.name} answers 404: {why}")
        if tool.endpoint.method == "DELETE" and tool.endpoint.key.rstrip("/").endswith("{}"):
            last = [name for name, each in tool.inputs.items() if each["in"] == "path"][-1]
            rows |= {str(value): (field, tool.name) for field, value in asked if field.name == last}
            return {}
        return self._answer(tool, rows, asked)

    def run(self, steps: tuple[Step, ...]) -> bool:
        """Whether samples stood behind every output that it used. Raises Broken."""
        answers, rows = list[Json](), dict[str, tuple[Field, str]]()
        for step in steps:
            answers.append(self._step(step, answers, rows))
        return all(endpoints.key(steps[feed.step - 1].route) in self._samples for step in steps for feed in step.feeds)
