"""Which rows a statement asks for, and whether it found any."""

from collections.abc import Iterable
from contextlib import suppress

from timeless.flights.model import Event
from virtualizers.shadow import effects, statements
from virtualizers.shadow.knowledge import equalities
from virtualizers.shadow.leaves import Leaf
from virtualizers.shadow.statements import Change, Unsettled


def held(event: Event) -> list[Leaf]:
    """The columns that a statement holds to a value."""
    found: list[Leaf] = []
    with suppress(Unsettled):
        for each in statements.read_all(event.call, event.ask) if effects.sql_of(event) else ():
            own = [(each.table, each.table)] if isinstance(each, Change) else [one[:2] for one in each.sources]
            for alias, table in own:
                for name, values in equalities(each.where, alias).items() if type(table) is str else ():
                    found += (Leaf(str(table), name, value) for value in values)
    return found


def has_rows(event: Event) -> bool:
    return not event.error and bool(event.answer["rows"] or (effects.write(event) and event.answer["count"]))


def ids(events: Iterable[Event]) -> list[Leaf]:
    """The rows that these statements name by their own ids."""
    return [leaf for each in events for leaf in held(each) if leaf.name == "id"]
