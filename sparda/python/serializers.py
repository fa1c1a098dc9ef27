"""What a serializer of REST framework sends, and what it or a model's form lets in."""

from sparda.python import models
from sparda.python.catalog import hook
from sparda.resolver import calls, libraries, objects, requests, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const, plain


def _option(m: Machine, cls: Term, name: str) -> Term:
    meta = objects.member(m, cls.parts[0], "Meta")
    return (meta and meta.kind == "class" and objects.member(m, meta.parts[0], name)) or NONE


def _is_serializer(field: Term) -> bool:
    return field.kind == "object" and "Serializer" in libraries.bases(field.parts[0])


def _fields(m: Machine, cls: Term, without: str) -> dict[str, Term]:
    """Each with its declaration, if it has one. Those for which the flag `without` is set are left out."""
    own = objects.all_members(m, cls.parts[0].lineage)
    declared = {
        name: value
        for name, value in own.items()
        if value.kind == "object" and (libraries.last_name(value).endswith("Field") or _is_serializer(value))
    }
    names = [name for each in terms.items(_option(m, cls, "fields")) if type(name := plain(each)) is str]
    if not names:
        model, left_out = (
            models.model(m, _option(m, cls, "model")),
            set(map(plain, terms.items(_option(m, cls, "exclude")))),
        )
        keys = {each.key for each in model.columns.values()} if model else set()
        names = [name for name in (*(model.columns if model else ()), *declared) if name not in left_out | keys]
    extra, listed = (
        terms.named(_option(m, cls, "extra_kwargs")),
        set(map(plain, terms.items(_option(m, cls, f"{without}_fields")))),
    )

    def is_left_out(name: str) -> bool:
        made = libraries.made_with(declared.get(name, NONE))
        is_computed = without == "read_only" and made.name in (
            "ReadOnlyField",
            "SerializerMethodField",
            "StringRelatedField",
        )
        return (
            is_computed
            or made.name == "HiddenField"
            or name in listed
            or bool(plain(made.get(None, without)) or plain(terms.named(extra.get(name, NONE)).get(without)))
        )

    return {name: declared.get(name, NONE) for name in names if not is_left_out(name)}


@hook("sparda", "writable")
def _writable(m: Machine, call: Call) -> Term:
    cls, given = objects.class_of(call.get(0)), call.get(1)
    if not cls or given.kind == "dict":
        return given
    names, model = _fields(m, cls, "read_only"), models.model(m, _option(m, cls, "model"))
    keys = [each.key for name, each in model.columns.items() if name in names and each.key] if model else []
    return terms.settable(given, [*names, *keys])


@hook("sparda", "hidden_values")
def _hidden_values(m: Machine, call: Call) -> Term:
    """Of the fields that take the caller, whatever the request says."""
    cls, found = objects.class_of(call.get(0)), {}
    for name, field in objects.all_members(m, cls.parts[0].lineage).items() if cls else ():
        made = libraries.made_with(field)
        if made.name == "HiddenField" and libraries.last_name(made.get(None, "default")) == "CurrentUserDefault":
            found[name] = objects.attribute(m, requests.request(), "user")
    return terms.mapping(found)


def _sent(m: Machine, serializer: Term, row: Term, name: str, field: Term) -> Term:
    made = libraries.made_with(field)
    if made.name == "SerializerMethodField":
        return calls.method(m, serializer, libraries.text_of(made.get(0, "method_name")) or f"get_{name}", [row], {})
    for step in (libraries.text_of(made.get(None, "source")) or name).split("."):
        row = row if step == "*" else objects.attribute(m, row, step)
    if _is_serializer(field):
        return m.over(
            row,
            lambda each: calls.method(
                m, field, "to_representation", [terms.row(each.parts[0]) if each.kind == "query" else each], {}
            ),
        )
    cls = objects.class_of(serializer)
    if cls and field is NONE and plain(_option(m, cls, "depth")):  # a relation is then sent whole
        return row
    return terms.spread(row, lambda each: terms.computed("key of", const(name)) if rows.model_of(each) else each)


@hook("sparda", "represent")
def _represent(m: Machine, call: Call) -> Term:
    serializer, row = call.arguments
    if not (cls := objects.class_of(serializer)):
        return row
    return terms.mapping(
        {name: _sent(m, serializer, row, name, field) for name, field in _fields(m, cls, "write_only").items()}
    )
