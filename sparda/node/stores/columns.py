"""The columns that a query gives: those of its own table, and those of the rows that it includes."""

from collections.abc import Iterable

from sparda.node.catalog import option, snake
from sparda.resolver import conditions, terms
from sparda.resolver.program import Model
from sparda.resolver.terms import NONE, Term, const, plain

Path = tuple[str, ...]  # of relations, from a query's own row
_VIA, _VEILED = "(via)", "veiled"


def names_in(given: list[Term]) -> list[str]:
    found = list[str]()
    for each in (one for value in given for one in terms.items(value) or [value]):
        pairs = terms.named(each).items()
        found += [
            value.parts[1] if value.kind == "attr" else "-" * (not plain(value, True)) + name for name, value in pairs
        ]
        found += plain(each).split(" as ")[0].split() if type(plain(each)) is str else ()
    return found


def attributes(given: Term) -> list[str]:
    """Sequelize's, which are a list, or changes to the usual ones."""
    changes = {"-": option(given, "exclude"), "+": option(given, "include")}
    if all(each is NONE for each in changes.values()):
        return names_in([given])
    return [sign + name for sign, each in changes.items() for name in names_in([each])]


def chosen(model: Model, names: Iterable[str] = ()) -> list[str]:
    """`-name` leaves a column out, and `+name` adds one that is hidden."""
    signed = [(each[0] * (each[0] in "+-"), snake(each.lstrip("+-").rpartition(".")[2])) for each in names if each]
    if any(not sign for sign, _ in signed):
        return [name for sign, name in signed if sign != "-"]
    hidden: set[str] = getattr(model, "hidden", set()) - {name for _, name in signed}
    left = hidden | {name for sign, name in signed if sign == "-"}
    return [name for name, each in model.columns.items() if name not in left and not each.related]


def of(model: Model, names: Iterable[str], path: Path = ()) -> list[Term]:
    row = terms.row(model, terms.mapping({_VIA: const(path)})) if path else terms.row(model)
    return [conditions.attribute(row, name) for name in names]


def veiled(model: Model) -> set[str]:
    """The columns that are read, and that only a serializer keeps from being sent."""
    return set[str](getattr(model, "unserialised", ())).difference(getattr(model, "unread", ()))


def listed(model: Model, names: Iterable[str] = (), path: Path = ()) -> list[Term]:
    """A column that the model's serializer hides comes along under a veil."""
    names, hiding = list(names), getattr(model, "unserialised", ())
    is_exact = any(each[:1] not in "+-" for each in names)
    found = chosen(model, names if is_exact else [*names, *(f"+{each}" for each in veiled(model))])
    return [
        terms.make("op", _VEILED, each) if name in hiding else each
        for name, each in zip(found, of(model, found, path), strict=True)
    ]


def is_veiled(column: Term) -> bool:
    return column.kind == "op" and column.parts[0] == _VEILED


def unveiled(model: Model, selected: Term) -> Term:
    whole = selected.parts or (listed(model) if veiled(model) else ())
    return terms.listing(each.parts[1] if is_veiled(each) else each for each in whole)


def path_of(column: Term) -> Path:
    column = column.parts[1] if is_veiled(column) else column
    row = column.parts[0] if column.kind == "attr" else NONE
    key = row.parts[1].parts if row.kind == "row" else ()
    path: Path = plain(key[1]) if key and plain(key[0]) == _VIA else ()
    return path


def with_included(model: Model, selected: Term, more: list[Term]) -> Term:
    """`selected` is empty if the query names none."""
    return terms.listing(dict.fromkeys([*(selected.parts or listed(model)), *more])) if more else selected
