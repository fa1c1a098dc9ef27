"""What a model says of its own columns, by which an app may send them all."""

from sparda.python import models
from sparda.python.catalog import hook
from sparda.resolver import conditions, libraries, objects, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import Term, const, plain

_DESCRIPTIONS = ("__table__", "__mapper__", "mapper", "_meta")
_LISTINGS = ("columns", "c", "column_attrs", "fields", "concrete_fields", "get_fields")
NAMES = frozenset({*_LISTINGS, "__dict__", "keys"})


def _model(m: Machine, value: Term) -> Model | None:
    return None if value.kind == "query" else rows.model_of(value) or models.model(m, value)


def _described(m: Machine, value: Term) -> Model | None:
    if value.kind != "attr" or value.parts[1] not in _DESCRIPTIONS:
        return None
    return _model(m, value.parts[0]) or _described(m, value.parts[0])


def _names(model: Model) -> list[str]:
    return [name for name, column in model.columns.items() if not column.related]


def _values(m: Machine, row: Term, names: list[str]) -> Term:
    return terms.mapping({name: objects.attribute(m, row, name) for name in names})


def _giving(items: Term) -> Term:
    return terms.make("partial", libraries.library("builtins.list"), terms.listing([items]), terms.NO_KEYWORDS)


def attribute(m: Machine, owner: Term, name: str) -> Term | None:
    if m.is_setting_up:
        return None
    if name == "__dict__":
        return _values(m, owner, _names(model)) if owner.kind != "class" and (model := _model(m, owner)) else None
    if name == "keys":
        keys = [terms.entry(each, const("attname")) if each.kind == "dict" else None for each in terms.items(owner)]
        return _giving(terms.listing(filter(None, keys))) if keys and all(keys) else None
    if not (model := _described(m, owner)):
        return None
    spellings = ("name", "key", "attname")
    columns = terms.listing(terms.mapping(dict.fromkeys(spellings, const(each))) for each in _names(model))
    return _giving(columns) if name == "get_fields" else columns


@hook("builtins", "vars")
@hook("sqlalchemy", "inspect class_mapper object_mapper")
def _inspect(m: Machine, call: Call) -> Term | None:
    given = call.get(0)
    if not any(_model(m, each) for each in terms.present(given)):
        return None
    if call.name == "vars":
        return objects.attribute(m, given, "__dict__")
    return terms.spread(given, lambda each: conditions.attribute(each, "__mapper__"))


@hook("django", "model_to_dict")
def _model_to_dict(m: Machine, call: Call) -> Term | None:
    if not (model := _model(m, row := call.get(0, "instance"))):
        return None
    kept, left_out = ({plain(each) for each in terms.items(call.get(*at))} for at in ((1, "fields"), (2, "exclude")))
    return _values(m, row, [name for name in _names(model) if name not in left_out and (not kept or name in kept)])
