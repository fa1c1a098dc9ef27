"""The entry point of `timeless`."""

import click

from timeless.cli import running


@click.group(cls=running.Commands, group="timeless.commands")
@click.version_option(package_name="timeless-replay")
def timeless() -> None:
    """Replay requests that were recorded with `timeless.record(app)`.

    \b
      timeless ls --failures    what has failed
      timeless replay           does the code still do what it did?
      timeless ui               look at it all
    """


def main() -> None:
    running.run("timeless", lambda: timeless.main(prog_name="timeless", standalone_mode=False))
