"""Assertions that run one command: a runner, the delivered command line, or the user's own recipe."""

import os
import re
import shlex
from xml.etree import ElementTree

from sparra import trees
from sparra.assertions import Cli, Command, Recipe
from sparra.checks.bench import GARBAGE, MAX_PICTURE, Bench, Failed, Seen
from sparra.executor import Ran
from sparra.policy import rules

_MAX_REPORT, _MAX_PICTURES = 2**26, 4
RUNNERS_OF_PYTHON = ("pytest", "python -m unittest", "python manage.py test")
_SKIPPED = re.compile(r"^OK \(.*(?:skipped|expected failures)=", re.M)
_NO_TESTS = re.compile(r"^Ran 0 tests in ", re.M)


def _seen(command: str, ran: Ran, wanted: int = 0) -> Seen:
    problems = [f"`{command}` {ran.ending}" + f", and not with {wanted}" * bool(wanted)] * (ran.code != wanted)
    return Seen(problems, ran.shown(), is_unrunnable=ran.is_missing)


def _keep_scripts(bench: Bench, words: list[str]) -> None:
    """The script that a command of the user's names is the user's too, so a change of it doesn't count."""
    named = {os.path.normpath(bench.executor.below / each) for each in words[:2] if "/" in each or ".sh" in each}
    bench.undo(sorted(named.intersection(bench.changed(), bench.history.names(bench.version.parent))))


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
    seen = _seen(
        command, bench.run([*words, f"--junitxml={report}"], variables=bench.python_path() if is_fixed else None)
    )
    outcomes = _outcomes(trees.left(report, _MAX_REPORT))
    seen.tests = {name for name, outcome in outcomes.items() if outcome == "passed"}
    if not seen.problems and not {"--co", "--collect-only"} & {*words}:
        refused = {"failure", "error", *["skipped"] * is_fixed}
        seen.problems += [f"{name}: {outcome}" for name, outcome in outcomes.items() if outcome in refused][:10]
        seen.problems += [f"`{command}` exited with 0, and passed no test"] * (not seen.tests)
    return seen


def _broken(name: str, content: str | bytes) -> bytes:
    """The fault comes last where that can be, so that it also shows a process that ends early."""
    data = content if isinstance(content, bytes) else content.encode(errors="replace")
    return data + (b'\nthrow new Error("a fault");\n' if re.search(r"\.[cm]?[jt]sx?$", name) else b"\n" + GARBAGE)


def command(assertion: Command, bench: Bench) -> Seen:
    """The user's own checks needn't be on the allowlist."""
    decision, version = rules.decide(assertion.run), bench.version
    if not decision.allowed and assertion.run not in bench.settings.checks:
        raise Failed(f"`{assertion.run}` is refused: {decision.reason}", is_unrunnable=True)
    files: dict[str, str | bytes] = {**version.withheld, **assertion.files}
    words = shlex.split(assertion.run)
    if not decision.allowed:
        _keep_scripts(bench, words)
    if files:
        # Other runners may need the unit's own manifest, so they are tried with broken tests instead.
        bench.undo(bench.steering() * (decision.runner in RUNNERS_OF_PYTHON))
        bench.put({name: _broken(name, each) if version.is_broken else each for name, each in files.items()})
    if decision.runner == "pytest":
        return _pytest(bench, assertion.run, words, bool(files))
    seen = _seen(assertion.run, ran := bench.run(words))
    if not seen.problems and (_NO_TESTS.search(ran.stderr) or (files and _SKIPPED.search(ran.stderr))):
        seen.problems.append(f"`{assertion.run}` ran no test, or skipped one")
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
    _keep_scripts(bench, words := shlex.split(bench.settings.recipes[assertion.name]))
    bench.put(bench.version.withheld)
    seen = _seen(shlex.join(words), bench.run(words, variables={"SPARRA_EVIDENCE": str(bench.scratch)}))
    for file in sorted(bench.scratch.glob("*.png"))[:_MAX_PICTURES]:
        seen.add_picture(trees.left(file, MAX_PICTURE))
    return seen
