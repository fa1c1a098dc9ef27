"""What the commands share: their options, their files, and how they show findings."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from sparda import writing
from sparda.facts import BlindSpot
from sparda.rules.findings import Doubt, Finding
from timeless.cli.terminal import Part
from timeless.errors import UnusableInput

FOLDER = ".sparda"
_STYLES = {"critical": "bold red", "high": "red", "medium": "yellow", "info": "dim"}
_MAX_ROUTES = 4

file_type = click.Path(dir_okay=False, path_type=Path)
spec_option = click.option(
    "--openapi",
    "spec",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Compile this OpenAPI 3 spec, and no code.",
)
sarif_option = click.option("--sarif", metavar="FILE", type=file_type, help="Also write the findings there, as SARIF.")


def write(file: Path, data: bytes) -> None:
    if file.is_file() or not file.exists():
        return writing.apply({file: data})
    try:
        file.write_bytes(data)  # a device or a pipe
    except OSError as error:
        raise UnusableInput(f"{file} can't be written: {error.strerror}") from None


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def findings(found: Iterable[Finding]) -> Iterator[list[Part]]:
    """One edit often gives the same finding on many routes, which is then shown once."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for each in found:
        is_of_a_guard = each.rule.startswith("GUARD_")
        groups.setdefault(
            (each.rule, each.subject, each.fix.partition(", ahead")[0])
            if is_of_a_guard
            else (each.rule, each.message, each.file, str(each.line)),
            [],
        ).append(each)
    for first, *others in groups.values():
        yield [
            (f"{first.severity:9}", _STYLES[first.severity]),
            (first.rule, "bold"),
            f"  {first.route}".rstrip(),
            (f"  {first.file}:{first.line}", "dim"),
        ]
        yield [f"    {first.message}"]
        if len(first.path) > 1:
            yield [("    path: " + " > ".join(f"{step.name} ({step.file}:{step.line})" for step in first.path), "dim")]
        if others:
            more = f", and {len(others) - _MAX_ROUTES} more" * (len(others) > _MAX_ROUTES)
            yield ["    also: " + ", ".join(each.route for each in others[:_MAX_ROUTES]) + more]
        yield [f"    fix: {first.fix}"]


def blind_spots(spots: Iterable[BlindSpot]) -> Iterator[list[Part]]:
    groups: dict[tuple[str, str], list[BlindSpot]] = {}
    for spot in spots:
        groups.setdefault(spot[:2], []).append(spot)
    for first, *others in groups.values():
        more = f", and {count(len(others), 'more place')}" * bool(others)
        yield [("blind    ", "yellow"), f"{first.name}: {first.why}", (f"  {first.file}:{first.line}{more}", "dim")]


def doubts(found: Iterable[Doubt]) -> Iterator[list[Part]]:
    for each in found:
        yield [("unsure   ", "yellow"), each.message, (f"  {each.file}:{each.line}", "dim")]
