"""Checks a pull request against its merge base: the gate, apocalypse and the replays."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from heal.ci import history, job, markdown
from heal.ci.job import Answer
from heal.ci.markdown import code
from timeless import git
from timeless.cli import output, running
from timeless.errors import UnusableInput

_NAMES = ("gate", "apocalypse", "replays")
_MAX_CHANGES = 50


class Section(NamedTuple):
    verdict: str
    blocks: list[str]
    has_judged: bool = True  # if not, it fails even where it is advisory


def _findings(findings: list[dict[str, Any]], label: str = "") -> list[str]:
    return [
        f"**{label or each['severity']}** {each['rule']} {code(each['route'] or 'a table')} "
        f"at {code(':'.join((each['file'], str(each['line']))))}: {code(each['message'])}"
        for each in findings
    ]


def _gate(answer: Answer) -> Section:
    report = answer.report
    doubts = [f"**not judged** {code(each['message'])}" for each in report["doubts"]]
    listed = [*_findings(report["findings"]), *doubts, *_findings(report["accepted"], "accepted")]
    unexplained = answer.errors.splitlines() if answer.code and not listed else []
    return Section(report["verdict"], [markdown.items(listed), markdown.block(unexplained)])


def _apocalypse(answer: Answer) -> Section:
    report = answer.report
    gaps = [f"**premise** {code(each)}" for each in report["premise"]]
    counts = f"Routes: {report['routes']:,}. Blind spots: {len(report['blind_spots']):,}."
    return Section(report["verdict"], [counts, markdown.items([*_findings(report["findings"]), *gaps])])


def _replays(answer: Answer) -> Section:
    report, blocks = answer.report, [markdown.block(answer.errors.splitlines())]
    changes = sorted(report["changes"], key=lambda group: bool(group["excuse"]))
    for group in changes[:_MAX_CHANGES]:
        flights = f"{output.flights(len(group['flights']))}, such as {group['flights'][0][:12]}"
        excuse = f" That fails nothing: {group['excuse']}." * bool(group["excuse"])
        blocks += (
            f"{code(group['route'])}: {code(group['cause'])} in {flights}.{excuse}",
            markdown.block(group["example"], "diff"),
        )
    blocks += [f"And {len(changes) - _MAX_CHANGES:,} more kinds of change."] * (len(changes) > _MAX_CHANGES)
    lost = Counter(each["reason"] for each in report["no_evidence"]).most_common()
    blocks.append(markdown.items(f"**no evidence** {output.flights(count)}: {code(reason)}" for reason, count in lost))
    if not report["compared"]:
        return Section("no flight could be compared", blocks, has_judged=False)
    if report["unchecked"]:
        return Section("can't tell", [code(report["unchecked"]), *blocks], has_judged=False)
    verdict = f"{report['compared'] - report['unchanged']:,} changed, {report['unchanged']:,} unchanged"
    return Section(verdict, blocks, has_judged=answer.code < running.UNUSABLE)


def _write_sarif(file: Path, parts: dict[str, Path]) -> None:
    """As one run, since GitHub refuses a file with two of the same tool."""
    runs = [json.loads(part.read_bytes())["runs"][0] for part in parts.values() if part.exists()]
    results = {each["partialFingerprints"]["sparda/v1"]: each for run in runs for each in run["results"]}
    notes = [note for run in runs for note in run["invocations"][0]["toolExecutionNotifications"]]
    lacking = (name for name, part in parts.items() if not part.exists())
    notes += ({"level": "error", "message": {"text": f"sparda {name} did not finish"}} for name in lacking)
    merged = {
        "tool": runs[0]["tool"] if runs else {"driver": {"name": "sparda"}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": list(results.values()),
    }
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"version": "2.1.0", "runs": [merged]}, indent=2) + "\n")
    except OSError as error:
        raise UnusableInput(f"{file} can't be written: {error.strerror}") from None


def run() -> int:
    advisory = set(re.findall(r"[^\s,]+", job.given("advisory")))
    if unknown := sorted(advisory - set(_NAMES)):
        raise UnusableInput(f"`advisory` takes {', '.join(_NAMES)}, and not `{unknown[0]}`")
    if not job.kept(history.MERGE_BASE).exists():
        raise UnusableInput("the task `prepare` has to come first")
    base, parts = job.kept(history.MERGE_BASE).read_text(), {name: job.kept(f"{name}.sarif") for name in _NAMES[:2]}
    if base == git.needed(Path.cwd(), "the Action").commit("HEAD"):
        raise UnusableInput("this commit is its own merge base: outside a pull request, give `prepare` a `base`")
    for part in parts.values():
        part.unlink(missing_ok=True)
    checks: list[tuple[Callable[[Answer], Section], list[str]]] = [
        (_gate, ["sparda", "gate", f"--base={base}", f"--sarif={parts['gate']}"]),
        (_apocalypse, ["sparda", "apocalypse", f"--sarif={parts['apocalypse']}", *job.options("store")]),
        (_replays, ["timeless", "replay", f"--against={base}", *job.options("store", "app")]),
    ]
    rows, details, has_failed = ["| check | verdict | |", "|---|---|---|"], list[str](), False
    for name, (describe, command) in zip(_NAMES, checks, strict=True):
        answer = job.ask(*command)
        section = (
            describe(answer)
            if answer.report
            else Section("could not run", [markdown.block(answer.errors.splitlines())], has_judged=False)
        )
        fails = not section.has_judged or (answer.code != 0 and name not in advisory)
        rows.append(
            f"| {name} | {section.verdict} | {'**fails**' if fails else 'advisory' if answer.code else 'passes'} |"
        )
        details += [f"### {name.title()}", *section.blocks] * any(section.blocks)
        has_failed |= fails
    job.summarize([f"## Timeless, against {base[:12]}", "\n".join(rows), *details])
    if job.given("sarif"):
        _write_sarif(Path(job.given("sarif")), parts)
    return int(has_failed)
