"""`timeless audit`."""

import click

from timeless.cli import output, terminal
from timeless.cli.terminal import say
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.redaction.audit import Audit

_SECTIONS = {
    "replaced": ("Replaced", "kind", "green"),
    "kept": ("Kept as they were", "sample", "dim"),
    "flagged": ("Kept, and may be personal", "reason", "yellow"),
}


@click.command()
@click.argument("names", metavar="[FLIGHT]...", nargs=-1, shell_complete=output.flight_ids)
@output.store_option
@terminal.json_option
def audit(names: tuple[str, ...], store: str | None, as_json: bool) -> int:
    """Show which fields were replaced and which were kept, and flag what still looks personal.

    \b
      timeless audit
    """
    place, found, problems = output.existing_store(store), Audit(), []
    files = [file for name in names for file in place.find(name)] if names else place.files()
    place.fetch(files)
    for file in files:
        try:
            found.add(container.load(file))
        except UnusableInput as problem:
            problems.append(problem)
    count, fields = len(files) - len(problems), found.fields()
    if as_json:
        listed = {
            name: [{"where": field.where, "flights": field.flights, key: field.detail} for field in fields[name]]
            for name, (_, key, _) in _SECTIONS.items()
        }
        terminal.print_json({"flights": count} | listed)
    else:
        for name, (title, _, style) in _SECTIONS.items():
            say((f"{title}{'' if fields[name] else ': nothing'}", "bold"))
            for field in fields[name]:
                say(f"{field.flights:>7}  {terminal.clipped(field.where, 48):<48}  ", (field.detail, style))
            say()
        say(f"Read {output.flights(count)}. A `redact` rule replaces a field, and strict mode all text.")
    for each in problems:
        terminal.problem(each)
    return 2 if problems else 0
