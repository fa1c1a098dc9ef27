"""What each role is told. Nothing here is ever given a holdout."""

from collections.abc import Iterable, Iterator

import msgspec

from heal.brief import untrusted
from sparra import state
from sparra.checks import web
from sparra.executor import Executor
from sparra.records import Built, Checked, Contract, Ground, Result, Review, Tally, Unit

_MAX_DIFF, _MAX_LINES, _MAX_NAMES = 100_000, 80, 300


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _part(title: str, text: str) -> str:
    return f"## {title}\n\n{text}" * bool(text)


def fenced(title: str, lines: Iterable[str]) -> str:
    split = [line.expandtabs() for each in lines for line in each.splitlines()]
    return _part(title, untrusted(split, 2000)) if split else ""


def _ids(contract: Contract) -> dict[str, object]:
    return {f"a{number}": each for number, each in enumerate(contract.assertions, start=1)}


def project(executor: Executor, ground: Ground, names: list[str]) -> str:
    settings, start = executor.settings, f"{executor.below.as_posix()}/".removeprefix("./")
    own = [each.removeprefix(start) for each in names if each.startswith(start)]
    facts = {
        "Every unit must pass": ", ".join(f"`{each}`" for each in settings.checks),
        "The command line is started by": settings.cli,
        "The web app is started by": settings.serve or executor.app,
        "Recipes": ", ".join(settings.recipes),
        "The Apple app": settings.apple and settings.apple.scheme,
        "Browser assertions": "can't be run here" * (not web.chromium(executor)),
        "Every unit must pass the gate": "it blocks a weakened protection and an unguarded write" * ground.has_graph,
    }
    return _joined(
        _part("The project", "\n".join(f"- {name}: {value}" for name, value in facts.items() if value)),
        fenced("Recorded routes, whose answers and writes must stay as they are", ground.routes),
        fenced("Recorded failures", ground.failures),
        fenced("Files", [*own[:_MAX_NAMES], *["…"] * (len(own) > _MAX_NAMES)]),
    )


def to_plan(prompt: str, about: str) -> str:
    return _joined("# Plan this request", prompt, about)


def _unit(prompt: str, unit: Unit) -> str:
    goal = unit.goal + "\n\nIt is a refactor: no behaviour changes." * unit.is_refactor
    return _joined(_part("The whole request", prompt), _part(f"The unit {unit.id}: {unit.title}", goal))


def _contract(contract: Contract | None) -> str:
    shown = contract and {**_ids(contract), **({"changes": contract.changes} if contract.changes else {})}
    return _part("The contract", state.encoded(shown).decode()) if shown else ""


def to_propose(prompt: str, unit: Unit, about: str, last: Contract | None, objections: list[str]) -> str:
    earlier = _part("Your last proposal", msgspec.json.encode(last).decode()) if last else ""
    return _joined("# Write a contract", _unit(prompt, unit), about, earlier, fenced("Why it came back", objections))


def to_agree(prompt: str, unit: Unit, about: str, contract: Contract) -> str:
    return _joined("# Review a contract", _unit(prompt, unit), about, _contract(contract))


def to_withhold(prompt: str, unit: Unit, about: str, contract: Contract) -> str:
    task = (
        "Write assertions that the generator will never see, to catch work that only fits the contract's examples. Use "
        "other values, and only what the goal and the contract fix: any right solution must pass. None is a judgement."
    )
    return _joined("# Write holdouts", task, _unit(prompt, unit), about, _contract(contract))


def _lines(result: Result) -> Iterator[str]:
    yield f"{result.id} ({result.kind}) {'passed' if result.passed else 'FAILED'}"
    yield from (f"  {each}" for each in [*result.evidence[: _MAX_LINES // (16 if result.passed else 1)], *result.notes])


def feedback(checked: Checked, held: Tally | None, review: Review | None, reasons: list[str]) -> str:
    failed = [line for each in checked.results if not each.passed or each.notes for line in _lines(each)]
    findings = [f"{each.severity}: {each.text} ({each.evidence})" for each in review.findings] if review else []
    hidden = "Meet the goal in general: go through it again for cases that the contract doesn't name."
    return _joined(
        _part("Why the last round wasn't accepted", "\n".join(f"- {each}" for each in reasons)),
        hidden * bool(held and held.failed),
        fenced("Checks", [*failed, *checked.concerns]),
        fenced("The evaluator", [review.evidence, *findings] if review else []),
    )


def diff(title: str, text: str) -> str:
    return fenced(title, [text[:_MAX_DIFF], *["[the rest is left out: read the files]"] * (len(text) > _MAX_DIFF)])


def to_build(prompt: str, unit: Unit, about: str, contract: Contract, number: int, *more: str) -> str:
    kept = "The files are as the last round left them." * (number > 1)
    return _joined(f"# Build, round {number}", _unit(prompt, unit), _contract(contract), about, kept, *more)


def to_review(prompt: str, unit: Unit, contract: Contract | None, built: Built, checked: Checked, *more: str) -> str:
    return _joined(
        "# Review the work",
        _unit(prompt, unit),
        _contract(contract),
        fenced("What the harness found", (line for each in checked.results for line in _lines(each))),
        fenced("Changes that make a check easier to pass: are they justified?", checked.concerns),
        fenced("What the author says", [built.report[:5000]]),
        *more,
    )
