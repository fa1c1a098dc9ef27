"""Breeds chains of calls from the grammar's links, and keeps those that survive the twin."""

import random
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from sparda import endpoints
from sparda.doubles.samples import Sample
from sparda.tools import grammar
from sparda.tools.backend import Backend
from sparda.tools.catalog import Tool
from sparda.tools.grammar import Link
from sparda.tools.memory import Feed, Step, Workflow
from sparda.tools.rehearsal import Broken, Rehearsal

Chain = tuple[Step, ...]
GENERATIONS, PER_GENERATION, MAX_PROMOTED = 3, 500, 30


class Outcome(NamedTuple):
    tried: int
    promoted: list[Workflow]
    rejected: list[tuple[Chain, str]]


def steps_json(chain: Chain, tools: Mapping[str, Tool]) -> list[dict[str, Any]]:
    """`tools` go by their routes' keys."""
    return [
        {
            "tool": tools[key].name if (key := endpoints.key(step.route)) in tools else step.route,
            "inputs": {feed.input: {"step": feed.step, "output": feed.output} for feed in step.feeds},
        }
        for step in chain
    ]


def described(workflows: Iterable[Workflow], tools: Iterable[Tool]) -> list[dict[str, Any]]:
    known = {each.endpoint.key: each for each in tools}
    return [
        {"steps": steps_json(each.steps, known), "tried_on": each.tried_on}
        for each in workflows
        if all(endpoints.key(step.route) in known for step in each.steps)
    ]


class _Breeder:
    def __init__(self, twin: Rehearsal, links: Iterable[Link]) -> None:
        self._twin, self._from = twin, dict[str, list[Link]]()
        for link in links:
            self._from.setdefault(link.source.endpoint.key, []).append(link)

    def starts(self) -> list[Chain]:
        tools = (self._twin.tools[key] for key in self._from)
        return [(Step(route=each.endpoint.label),) for each in tools if not each.endpoint.parameters]

    def _longer(self, chain: Chain) -> Iterator[Chain]:
        feeds: dict[Tool, dict[str, Feed]] = {}
        for at, step in enumerate(chain, start=1):
            for link in self._from.get(endpoints.key(step.route), ()):
                feed = Feed(input=link.input.name, step=at, output=link.output.name)
                feeds.setdefault(link.target, {}).setdefault(feed.input, feed)
        for tool, own in feeds.items():
            if all(step.route != tool.endpoint.label for step in chain):
                yield (*chain, Step(route=tool.endpoint.label, feeds=tuple(own.values())))

    def _rewired(self, chain: Chain) -> Iterator[Chain]:
        """The last step takes one of its values from another output, of this step or of a new first one."""
        *start, last = chain
        for at, feed in enumerate(last.feeds[:2]):
            others = [(chain, each) for each in self._twin.outputs[endpoints.key(chain[feed.step - 1].route)]]
            if len(chain) == 2:
                firsts = (each[0] for each in self.starts()[:5] if each[0] not in chain)
                others += [
                    ((one, last), each) for one in firsts for each in self._twin.outputs[endpoints.key(one.route)][:1]
                ]
                others += [
                    ((Step(route=tool.endpoint.label), last), self._twin.outputs[key][0])
                    for key, tool in self._makers()
                ]
            for (*start, _), output in others[:12]:
                feeds = (*last.feeds[:at], replace(feed, output=output.name), *last.feeds[at + 1 :])
                yield (*start, replace(last, feeds=feeds))

    def _makers(self) -> list[tuple[str, Tool]]:
        tools = self._twin.tools.items()
        return [(key, each) for key, each in tools if self._twin.outputs[key] and not each.endpoint.parameters][:3]

    def mutants(self, chain: Chain) -> Iterator[Chain]:
        yield from self._longer(chain)
        if len(chain) > 1:
            yield from self._rewired(chain)
        if len(chain) > 2:
            yield (*chain[:-2], chain[-1], chain[-2])


def _worth(workflow: Workflow, tools: Mapping[str, Tool]) -> tuple[Any, ...]:
    roles = [grammar.role(tools[endpoints.key(step.route)]) for step in workflow.steps]
    return (
        len(roles),
        roles[0] != "create",
        roles[-1] != "read",
        workflow.tried_on,
        [each.route for each in workflow.steps],
    )


def evolve(backend: Backend, samples: Mapping[str, list[Sample]], known: list[Workflow]) -> Outcome:
    """Those that are `known` are tried again, and keep their place only if they still work."""
    twin, chance = Rehearsal(backend, samples), random.Random(0)
    breeder = _Breeder(twin, grammar.links(backend.every_tool.values(), samples))
    working, rejected = dict[Chain, Workflow](), dict[Chain, str]()

    def survives(chain: Chain) -> bool:
        try:
            working[chain] = Workflow(steps=chain, tried_on="samples" if twin.run(chain) else "schemas")
        except Broken as why:
            rejected[chain] = str(why)
        return chain in working

    kept = [working[each.steps] for each in known if survives(each.steps)]
    parents, seen = breeder.starts(), set[Chain]()
    for _ in range(GENERATIONS):
        children = list(
            dict.fromkeys(each for parent in parents for each in breeder.mutants(parent) if each not in seen)
        )
        seen.update(children := chance.sample(children, PER_GENERATION) if len(children) > PER_GENERATION else children)
        parents = list(filter(survives, children))
    promoted: dict[frozenset[str], Workflow] = {}  # one for each set of tools
    for each in sorted(working.values(), key=lambda each: _worth(each, twin.tools)):
        promoted.setdefault(frozenset(step.route for step in each.steps), each)
    best = list(promoted.values())[:MAX_PROMOTED]
    return Outcome(
        len(working) + len(rejected), best + [each for each in kept if each not in best], list(rejected.items())
    )
