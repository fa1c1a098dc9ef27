"""`sparda mirror`, `twin` and `dev`."""

import os
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import click

from sparda import project, ubg, writing
from sparda.cli import report
from sparda.doubles import samples
from sparda.endpoints import Table
from sparda.facts import Graph
from sparda.tools import backend
from sparda.tools.backend import Backend
from timeless import extras, settings
from timeless.cli import output, serving, terminal
from timeless.cli.terminal import json_option, say
from timeless.errors import UnusableInput

_host_option = click.option("--host", default=serving.LOOPBACK, show_default=True, help="The address to listen on.")


def _saved_graph(file: Path | None) -> Graph:
    here = Path.cwd()
    usual = [here / "ubg.json", *(each / report.FOLDER / "ubg.json" for each in (here, *here.parents))]
    if not (file := file or next(filter(Path.is_file, usual), None)):
        raise UnusableInput("there is no ubg.json here: run `sparda ubg` first, or name one")
    if (data := writing.contents(file)) is None:
        raise UnusableInput(f"{file}: no such file")
    try:
        return ubg.loads(data)
    except ValueError as problem:
        raise UnusableInput(f"{file}: {problem}") from None


@click.command()
@click.argument("file", metavar="[GRAPH]", required=False, type=report.file_type)
@_host_option
@click.option(
    "--port", type=serving.port_type, default=4477, show_default=True, metavar="N", help="0 takes a free one."
)
@report.spec_option
def mirror(file: Path | None, host: str, port: int, spec: Path | None) -> None:
    """Answer HTTP from a graph alone: its routes, its guards and its schemas.

    \b
      sparda ubg && sparda mirror
      sparda mirror --openapi openapi.yaml
    """
    extras.require("ui")
    from sparda.doubles.mirror import Mirror

    graph = project.around(Path.cwd(), spec).graph() if spec else _saved_graph(file)
    if not (table := Table(graph.routes)).offered:
        raise UnusableInput(
            "".join(
                ["the graph has no routes", *(f": {each.why}" for each in graph.blind_spots[:1] if each.kind != "spec")]
            )
        )
    serving.serve(
        Mirror(table, serving.is_loopback(host)),
        host,
        port,
        f"The mirror of {report.count(len(table.offered), 'route')}",
    )


def _learn(found: Backend, store: str | None, as_json: bool) -> int:
    from sparda.tools import learning
    from sparda.tools.client import Client, Unanswered
    from timeless.redaction.redactor import Redactor

    chosen, skipped, live, problem = settings.read(), dict[str, str](), list[learning.Learned](), None
    try:
        with closing(Client(found.root)) as client:
            live.extend(learning.from_app(found, client, Redactor(chosen.redact, strict=chosen.strict), skipped))
    except Unanswered as error:
        problem = str(error)
    recorded = list(learning.from_flights(found, output.store(store)))
    earlier = {key: each for key, each in samples.load(found.root).items() if key in found.table.offered}
    samples.save(found.root, known := learning.gathered(live + recorded, earlier))
    reads = {name: each for name, each in found.every_tool.items() if each.endpoint.method == "GET"}
    without = {
        name: "" if problem else skipped.get(name, "it is off")
        for name, each in reads.items()
        if each.endpoint.key not in known
    }
    if as_json:
        terminal.print_json(
            {"from_app": len(live), "from_flights": len(recorded), "without_samples": without, "problem": problem}
        )
    else:
        say(f"Learned {report.count(len(live), 'sample')} from the app, and {len(recorded):,} from flights.")
        for name, why in without.items():
            say(("no sample  ", "yellow"), name, (f": {why}" * bool(why), "dim"))
        terminal.problem(problem, "sparda") if problem else None
    return int(not live and not recorded)


@click.command()
@click.option("--learn", is_flag=True, help="Take redacted samples from the running app and from flights, and end.")
@click.option("--url", metavar="URL", help="Where the app runs. Default: the one in sparda.json, or its usual port.")
@_host_option
@click.option("--port", type=serving.port_type, metavar="N", help="Default: the app's own.")
@output.store_option
@json_option
def twin(learn: bool, url: str | None, host: str, port: int | None, store: str | None, as_json: bool) -> int:
    """Answer in the app's place: reads from samples, and writes with a simulated 202.

    \b
      sparda twin --learn    while the app runs
      sparda twin            once it is stopped
    """
    extras.require("mcp" if learn else "ui")
    from sparda.doubles.twin import Twin
    from sparda.tools import manifest

    found = backend.around(Path.cwd())
    if url is not None:
        found.settings.url = manifest.checked_url(url, "--url")
    if learn:
        return _learn(found, store, as_json)
    known, own = samples.load(found.root), urlsplit(found.settings.url).port or 8000
    what = f"The twin, with samples of {report.count(len(known), 'route')},"
    serving.serve(Twin(found.table, known, serving.is_loopback(host)), host, own if port is None else port, what)
    return 0


@click.command()
@click.argument(
    "folder",
    required=False,
    default=".",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
)
def dev(folder: Path) -> None:
    """Serve the running app's routes to an MCP client, over standard input and output.

    \b
      claude mcp add shop -- sparda dev ~/code/shop

    `sparda init` prints the lines that make a client start it.
    """
    extras.require("mcp")
    from sparda.tools.gateway import Gateway
    from sparda.tools.server import Server

    os.chdir(root := backend.needed_root(folder))
    (gateway := Gateway(root)).backend.require_routes()
    Server(gateway).run("stdio")
