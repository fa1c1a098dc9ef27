"""The `completion` command that all three programs have."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a script that completes commands, options and flights in a shell.

    \b
      eval "$(timeless completion bash)"    in ~/.bashrc; each program has its own
      timeless completion fish | source
    """
    root, kind = context.find_root(), get_completion_class(shell)
    assert kind
    name = str(root.info_name)
    click.echo(kind(root.command, {}, name, f"_{name.upper()}_COMPLETE").source())
