"""Assertions that run one command: a runner, the delivered command line, or the user's own recipe."""

import os
import re
import shlex
from xml.etree import ElementTree

from sparra import trees
from sparra.assertions import Cli, Command, Recipe
from sparra.checks import layout
from sparra.checks.bench import MAX_PICTURE, Bench, Failed, Seen
from sparra.executor import Ran
from sparra.policy import rules

_MAX_REPORT, _MAX_PICTURES = 2**26, 4
_NO_TESTS = re.compile(r"^Ran 0 tests in ", re.M)


def _seen(command: str, ran: Ran, wanted: int = 0) -> Seen:
    problems = [f"`{command}` {ran.ending}" + f", and not with {wanted}" * bool(wanted)] * (ran.code != wanted)
    return Seen(problems, ran.shown(), is_unrunnable=ran.is_missing)


def _outcomes(report: bytes) -> dict[str, str]:
    try:
        cases = ElementTree.fromstring(report).iter("testcase")
    except ElementTree.ParseError:
        return {}
    kinds = ("failure", "error", "skipped")
    return {
        f"{case.get('classname')}::{case.get('name')}": next((each.tag for each in case if each.tag in kinds), "passed")
        for case in cases
    }


def _pytest(bench: Bench, command: str, words: list[str], is_fixed: bool) -> Seen:
    """Code under test can end the process with 0, so the report counts too."""
    report = bench.scratch / "report.xml"
    seen = _seen(command, bench.run([*words, f"--junitxml={report}"]))
    outcomes = _outcomes(trees.left(report, _MAX_REPORT))
    if not seen.problems and not {"--co", "--collect-only"} & {*words}:
        refused = {"failure", "error", *["skipped"] * is_fixed}
        seen.problems += [f"{name}: {outcome}" for name, outcome in outcomes.items() if outcome in refused][:10]
        seen.problems += [f"`{command}` exited with 0, and passed no test"] * ("passed" not in outcomes.values())
    return seen


def command(assertion: Command, bench: Bench) -> Seen:
    if not (decision := rules.decide(assertion.run)).allowed:
        raise Failed(f"`{assertion.run}` is refused: {decision.reason}", is_unrunnable=True)
    files: dict[str, str | bytes] = {**bench.version.withheld, **assertion.files}
    if files:
        bench.undo(list(filter(layout.steers_pytest, bench.changed())))
        bench.put(files)
    if decision.runner == "pytest":
        return _pytest(bench, assertion.run, list(decision.words), bool(files))
    seen = _seen(assertion.run, ran := bench.run(list(decision.words)))
    seen.problems += [f"`{assertion.run}` ran no test"] * bool(not seen.problems and _NO_TESTS.search(ran.stderr))
    return seen


def texts(contains: list[str], lacks: list[str], text: str, where: str) -> list[str]:
    absent = [f"{where} lacks {each!r}" for each in contains if each not in text]
    return absent + [f"{where} has {each!r}" for each in lacks if each in text]


def cli(assertion: Cli, bench: Bench) -> Seen:
    words = [*bench.program(assertion, bench.settings.cli), *assertion.args]
    bench.put({**bench.version.withheld, **assertion.files})
    ran = bench.run(words, assertion.stdin, bench.python_path())
    seen = _seen(shlex.join(words), ran, assertion.exit)
    seen.problems += texts(assertion.contains, assertion.lacks, f"{ran.stdout}\n{ran.stderr}", "its output")
    if "Traceback (most recent call last):" in ran.stderr:  # or any crash would pass for a refusal
        seen.problems.append("it crashed")
    return seen


def recipe(assertion: Recipe, bench: Bench) -> Seen:
    """The files that its command names are the user's, so a change of them doesn't count."""
    words = shlex.split(bench.settings.recipes[assertion.name])
    named = {os.path.normpath(bench.executor.below / each) for each in words[:2] if "/" in each or ".sh" in each}
    bench.undo(sorted(named.intersection(bench.changed(), bench.history.names(bench.version.parent))))
    bench.put(bench.version.withheld)
    seen = _seen(shlex.join(words), bench.run(words, variables={"SPARRA_EVIDENCE": str(bench.scratch)}))
    for file in sorted(bench.scratch.glob("*.png"))[:_MAX_PICTURES]:
        seen.add_picture(trees.left(file, MAX_PICTURE))
    return seen
