"""`sparda apocalypse`."""

from pathlib import Path

import click

from sparda import project, sarif, ubg
from sparda.cli import report
from sparda.facts import Graph
from sparda.rules import changes, obligations, premise
from sparda.rules.aggregates import Aggregates
from sparda.rules.findings import in_order
from timeless import git, settings
from timeless.cli import output, terminal
from timeless.cli.terminal import json_option, say
from timeless.errors import UnusableInput
from timeless.flights import store as stores

NO_CLAIM, NOT_PROVEN, PARTIAL, PROVEN = "PREMISE NOT VERIFIED", "NOT_PROVEN", "PROVEN (PARTIAL)", "PROVEN"
_STYLES = {NO_CLAIM: "bold red", NOT_PROVEN: "bold red", PARTIAL: "bold yellow", PROVEN: "bold green"}


def _baseline(file: Path) -> Graph:
    try:
        return ubg.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise UnusableInput(f"the baseline {file} can't be read: {getattr(error, 'strerror', None) or error}") from None


def _stores(given: str | None, root: Path, graph: Graph) -> list[stores.Store]:
    """With no setting, an app writes its flights where it was started: somewhere from its own folder outwards."""
    if given or settings.read().store != Path(".timeless").absolute():
        return [output.store(given)]
    folders = {Path.cwd(), *(root / folder for route in graph.routes for folder in Path(route.app).parents)}
    return [stores.at(folder / ".timeless") for folder in sorted(folders) if (folder / ".timeless").is_dir()]


@click.command()
@click.option("--save-baseline", is_flag=True, help="Save today's graph as the baseline, and compare with none.")
@click.option("--baseline", metavar="FILE", type=report.file_type, help="Default: .sparda/baseline.json, if it exists.")
@report.sarif_option
@output.store_option
@report.spec_option
@json_option
def apocalypse(
    save_baseline: bool,
    baseline: Path | None,
    store: str | None,
    spec: Path | None,
    as_json: bool,
    **files: Path | None,
) -> int:
    """Check every route against the five obligations, the baseline and the recorded flights.

    \b
      sparda apocalypse --sarif findings.sarif
    """
    found = project.around(Path.cwd(), spec)
    public, graph = project.public(found.sources), found.graph()
    aggregates, file = Aggregates(graph.tables), baseline or found.root / report.FOLDER / "baseline.json"
    findings = [
        each for route in graph.routes for each in obligations.discharge(route, aggregates, bool(public.reason(route)))
    ]
    doubts, is_compared = [], not save_baseline and (baseline is not None or file.exists())
    if is_compared:
        changed = changes.between(_baseline(file), graph, public.reason)
        findings, doubts = findings + changed.findings, changed.doubts
    checked = (
        [premise.gaps(graph, each) for each in _stores(store, found.root, graph)]
        if graph.routes
        else [([project.NO_ROUTES], 0)]
    )
    findings, gaps, spots = in_order(findings), [gap for each, _ in checked for gap in each], graph.all_blind_spots()
    verdict = (
        NO_CLAIM
        if gaps
        else NOT_PROVEN
        if any(each.blocks for each in findings)
        else PARTIAL
        if spots or doubts
        else PROVEN
    )
    for method, path in sorted(public.unused(graph)):
        terminal.problem(f"{method} {path} is declared public, and is no route", "sparda")
    if save_baseline and graph.routes:
        report.write(file, ubg.dumps(graph))
    if target := files["sarif"]:
        repository = git.around(found.root)
        sarif.write(
            target,
            findings,
            gaps,
            "".join(f"{part}/" for part in found.root.relative_to(repository.root).parts) if repository else "",
        )
    flights = sum(number for _, number in checked)
    if as_json:
        declared = {route.label: reason for route in graph.routes if (reason := public.reason(route))}
        shown = {
            "findings": [each.as_json() for each in findings],
            "premise": gaps,
            "blind_spots": [each._asdict() for each in spots],
        }
        terminal.print_json(
            {
                "verdict": verdict,
                **shown,
                "routes": len(graph.routes),
                "flights": flights,
                "public": declared,
                "baseline": str(file) if is_compared else None,
            }
        )
    else:
        for line in (*report.findings(findings), *report.blind_spots(spots), *report.doubts(doubts)):
            say(*line)
        for gap in gaps:
            say(("premise  ", "red"), gap)
        totals = [
            report.count(*pair)
            for pair in (
                (len(graph.routes), "route"),
                (len(findings), "finding"),
                (len(spots), "blind spot"),
                (flights, "flight"),
            )
        ]
        say(
            (verdict, _STYLES[verdict]),
            f"  {', '.join(totals)}",
            f"; compared with {file}" * is_compared,
            f"; saved {file}" * (save_baseline and bool(graph.routes)),
        )
    return int(verdict in (NO_CLAIM, NOT_PROVEN))
