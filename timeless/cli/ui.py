"""`timeless ui`."""

import sys
import threading
import webbrowser

import click

from timeless import extras
from timeless.cli import output, replay, serving, terminal


@click.command()
@click.option(
    "--port", type=serving.port_type, default=4747, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option("--no-open", is_flag=True, help="Don't open a browser.")
@replay.app_option
@output.store_option
def ui(port: int, no_open: bool, app: str | None, store: str | None) -> None:
    """Look at flights, replays, traces and the graph in a browser. It listens on loopback.

    \b
      timeless ui
      timeless ui --store s3://flights/prod
    """
    extras.require("ui")
    from timeless.viewer.site import Site

    def started(url: str) -> None:
        if not no_open and sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    with terminal.working("Reading the store"):
        site = Site(output.store(store), app)
    serving.serve(site.application(), serving.LOOPBACK, port, "The viewer", started)
