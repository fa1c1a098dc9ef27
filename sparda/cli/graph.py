"""The commands that show a graph."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import click

from sparda import export, facts, laws, project
from sparda import ubg as files
from sparda.cli import report
from sparda.facts import Graph, Route
from sparda.rules import reading
from timeless.cli import terminal
from timeless.cli.terminal import json_option, say

_SHOWN = (facts.DB_WRITE, facts.HTTP_CALL, facts.FS_WRITE, facts.DB_READ)


def _found_none(graph: Graph) -> int:
    if not graph.routes:
        unread = "".join(f"\n{spot.file}: {spot.why}" for spot in graph.blind_spots[:10])
        terminal.problem(project.NO_ROUTES + unread, "sparda")
    return int(not graph.routes)


def _effects(route: Route) -> list[dict[str, Any]]:
    found = {(each.kind, each.op, each.target): each for each in reversed(route.effects) if each.kind != facts.RESPONSE}
    return [
        {"type": each.kind, "op": each.op, "target": each.target, "file": each.file, "line": each.line}
        for _, each in sorted(found.items())
    ]


def _as_json(route: Route) -> dict[str, Any]:
    return {
        "method": route.method,
        "path": route.path,
        "guards": reading.protections(route),
        "effects": _effects(route),
        "file": route.handler.file,
        "line": route.handler.line,
        "handler": route.handler.name,
        "app": route.app,
        "blind_spots": [spot._asdict() for spot in route.blind_spots],
    }


@click.command()
@report.spec_option
@json_option
def routes(spec: Path | None, as_json: bool) -> int:
    """List each route, with what protects it and what it does.

    \b
      sparda routes
      sparda routes --openapi openapi.yaml
    """
    graph = project.around(Path.cwd(), spec).graph()
    if as_json:
        terminal.print_json(list(map(_as_json, graph.routes)))
        return _found_none(graph)
    apps, app = Counter(route.app for route in graph.routes), None
    for route in sorted(graph.routes, key=lambda each: each.app):
        if len(apps) > 1 and route.app != app:
            say((f"Backend {(app := route.app)}", "bold"), f": {report.count(apps[route.app], 'route')}")
        say((f"{route.method:6} ", "bold"), route.path, (f"  {route.handler.file}:{route.handler.line}", "dim"))
        needs = reading.protections(route)
        unread = [f"unknown, since {each.why}" for each in route.blind_spots if each.kind == "too-complex"]
        say(("    needs  ", "dim"), ("; ".join(needs), "green") if needs else ((*unread, "nothing")[0], "yellow"))
        does = [
            f"{'read' if each['type'] == facts.DB_READ else each['op']} {each['target']}".strip()
            for kind in _SHOWN
            for each in _effects(route)
            if each["type"] == kind
        ]
        if does:
            say(
                ("    does   ", "dim"),
                terminal.clipped(", ".join(dict.fromkeys(does)).replace("mail mail", "send mail"), 300),
            )
    if graph.routes:
        spots = graph.all_blind_spots()
        say(
            report.count(len(graph.routes), "route"),
            f", {report.count(len(spots), 'blind spot')}: `sparda apocalypse` lists them" * bool(spots),
        )
    return _found_none(graph)


@click.command()
@report.spec_option
@json_option
def ubg(spec: Path | None, as_json: bool) -> int:
    """Compile the graph into .sparda/ubg.json.

    \b
      sparda ubg
    """
    found = project.around(Path.cwd(), spec)
    graph, file = found.graph(), found.root / report.FOLDER / "ubg.json"
    spots = graph.all_blind_spots()
    if graph.routes:
        report.write(file, files.dumps(graph))
    if as_json:
        terminal.print_json(
            {
                "file": str(file) if graph.routes else None,
                "routes": len(graph.routes),
                "blind_spots": [each._asdict() for each in spots],
            }
        )
    elif graph.routes:
        say(f"{file}: {report.count(len(graph.routes), 'route')}, {report.count(len(spots), 'blind spot')}")
    return _found_none(graph)


@click.command()
@report.spec_option
@json_option
def verify(spec: Path | None, as_json: bool) -> int:
    """Check the compiler's laws on this app.

    \b
      sparda verify
    """
    broken = laws.check(project.around(Path.cwd(), spec).sources)
    if as_json:
        terminal.print_json(
            {
                "holds": not any(broken.values()),
                "laws": [{"law": law, "holds": not ways, "broken": ways} for law, ways in broken.items()],
            }
        )
    for law, ways in () if as_json else broken.items():
        say(("broken  ", "red") if ways else ("holds   ", "green"), law, *(f": {way}" for way in ways[:5]))
    return int(any(broken.values()))


@click.command()
@click.option("--out", metavar="FILE", type=report.file_type, help="Write it there, and not to standard output.")
@report.spec_option
@json_option
def openapi(out: Path | None, spec: Path | None, as_json: bool) -> int:
    """Export the routes as an OpenAPI 3.1 spec.

    \b
      sparda openapi --out openapi.json
    """
    graph = project.around(Path.cwd(), spec).graph()
    if graph.routes and out:
        report.write(out, json.dumps(export.spec(graph), indent=2).encode() + b"\n")
    elif graph.routes:
        terminal.print_json(export.spec(graph))
    return _found_none(graph)
