"""Sends back an assertion that can't be run, that can't fail, or whose claim is untrue of the code as it stands."""

import re
from collections.abc import Iterator

from sparra import trees
from sparra.assertions import (
    NEW,
    Apple,
    Assertion,
    Browser,
    Cli,
    Command,
    Delivered,
    Graph,
    Http,
    Judgement,
    Replay,
)
from sparra.checks import layout
from sparra.checks.bench import Version
from sparra.checks.checker import Checker
from sparra.policy import rules

_ENTRY = re.compile(r"\w[\w./-]*|\w[\w.]*:[\w.]+(?:\(\))?")


def faults(assertion: Assertion) -> Iterator[str]:
    """Those that its shape shows."""
    commands = [assertion.run] if isinstance(assertion, Command) else []
    if isinstance(assertion, Delivered):
        commands += filter(None, [assertion.build])
        if assertion.entry and not (_ENTRY.fullmatch(assertion.entry) and trees.is_inside(assertion.entry)):
            yield "`entry` is a file or a module of the project, and no command"
    for decision in map(rules.decide, commands):
        yield from [f"the executor refuses its command ({decision.rule}): {decision.reason}"] * (not decision.allowed)
    for name in assertion.files if isinstance(assertion, Command | Cli) else ():
        if not trees.is_inside(name):
            yield "each of `files` is a path inside the project"
        elif layout.is_product(name):
            yield f"{name} would take the place of the code under test: put it in a tests/ folder"
    if isinstance(assertion, Browser | Apple):
        kinds = [each.do for each in assertion.actions]
        yield from ["it can't fail: it `sees` nothing"] * ("sees" not in kinds)
        for each in assertion.actions:
            if not (each.text if each.do in ("sees", "lacks") else each.target).strip():
                yield f"`{each.do}` lacks its text or target"
            elif each.do == "goto" and not each.target.startswith("/"):
                yield "`goto` takes a path, such as /"
        yield from ["an app has no `goto` or `press`"] * (
            isinstance(assertion, Apple) and bool({"goto", "press"} & {*kinds})
        )
    if isinstance(assertion, Replay) and assertion.claim != NEW:
        yield "the fix of a failure is `new`, and healthy flights are replayed anyway"
    if isinstance(assertion, Http) and assertion.requests[-1].status == 500:
        yield "any crash would pass it: a deliberate failure has another status than 500"


def problems(checker: Checker, assertion: Assertion, commit: str) -> list[str]:
    if (found := list(faults(assertion))) or isinstance(assertion, Judgement):
        return found
    seen = checker.tried(assertion, version := Version(commit, commit))
    if seen.is_unrunnable:
        return [f"it can't be run: {seen.problems[0]}"]
    if assertion.claim == NEW:
        return ["it claims new behaviour, and passes already"] * (not seen.problems)
    if seen.problems:
        return ["\n".join([f"it claims to hold already, and fails: {seen.problems[0]}", *seen.evidence[-15:]])]
    if isinstance(assertion, Graph) or checker.tried(assertion, version._replace(is_spoilt=True)).problems:
        return []
    return ["it can't fail: it also passes with garbage in place of all the project's code"]
