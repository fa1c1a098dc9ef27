"""Findings as SARIF 2.1.0."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sparda.rules.findings import RULES, Finding
from timeless.errors import UnusableInput

_LEVELS = {
    "critical": ("error", "9.5"),
    "high": ("error", "8.0"),
    "medium": ("warning", "5.0"),
    "info": ("note", "1.0"),
}


def _location(prefix: str, file: str, line: int) -> dict[str, Any]:
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(prefix + file, errors="replace")},
            "region": {"startLine": max(line, 1)},
        }
    }


def _result(finding: Finding, prefix: str) -> dict[str, Any]:
    steps = [{"location": _location(prefix, *step[1:]) | {"message": {"text": step.name}}} for step in finding.path]
    text = f"{finding.route}{': ' * bool(finding.route)}{finding.message} {finding.fix}"
    return {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity][0],
        "message": {"text": text.replace("[", "\\[").replace("]", "\\]")},  # brackets would start a link
        "locations": [_location(prefix, finding.file, finding.line)],
        "partialFingerprints": {"sparda/v1": finding.id},
    } | ({"codeFlows": [{"threadFlows": [{"locations": steps}]}]} if steps else {})


def write(file: Path, findings: list[Finding], doubts: list[str], prefix: str = "") -> None:
    """`doubts` say why the run makes no claim. `prefix` leads from the repository's root to the compiled folder."""
    rules = [
        {"id": name, "shortDescription": {"text": text}, "properties": {"security-severity": _LEVELS[severity][1]}}
        for name, (severity, text) in RULES.items()
    ]
    notes = [{"level": "error", "message": {"text": text}} for text in doubts]
    run = {
        "tool": {"driver": {"name": "sparda", "rules": rules}},
        "invocations": [{"executionSuccessful": not doubts, "toolExecutionNotifications": notes}],
        "results": [_result(each, prefix) for each in findings],
    }
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps({"version": "2.1.0", "runs": [run]}, indent=2) + "\n")
    except OSError as error:
        raise UnusableInput(f"{file} can't be written: {error.strerror}") from None
