"""What a marshmallow schema sends, and what the `marshal` of flask-restx or Flask-RESTful does."""

from collections.abc import Callable, Hashable

from sparda.logic import FALSE, TRUE, Formula
from sparda.python import models, web, world
from sparda.python.catalog import hook
from sparda.resolver import calls, conditions, libraries, objects, statements, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, const, logic, plain

RESTFUL = ("flask_restx", "flask_restful")
_MARSHMALLOW = ("marshmallow", "flask_marshmallow", "marshmallow_sqlalchemy")
_TAKE_ALL_COLUMNS = {"SQLAlchemyAutoSchema", "ModelSchema"}
_LISTS = ("List", "DelimitedList")
_MAX_NESTED = 50


def _each(m: Machine, data: Term, is_many: bool, shape: Callable[[Term], Term]) -> Term:
    """Of one value, or of each in a collection."""

    def one(value: Term) -> Term:
        return NONE if value in (NONE, terms.NOTHING, ABSENT) else shape(value)

    def whole(value: Term) -> Term:
        if value is NONE or not (is_many or value.kind in ("query", "list", "generator")):
            return one(value)
        return terms.listing(
            terms.choose(holds, terms.make("splat", terms.make("many", m.over(item, one))), ABSENT)
            for holds, item in statements.elements(m, value)
        )

    return m.over(m.narrowed(data), whole)


def _source(m: Machine, data: Term, name: str, field: Call) -> Term:
    stated = field.get(None, "attribute")
    if stated.kind == "function":
        return calls.call(m, stated, [data], {})
    for step in (libraries.text_of(stated) or libraries.text_of(field.get(None, "column_name")) or name).split("."):
        data = m.over(
            data,
            lambda each, step=step: (  # type: ignore[misc]
                objects.lookup(each, const(step), NONE) if each.kind == "dict" else objects.attribute(m, each, step)
            ),
        )
    return data


def _as_scalar(value: Term) -> Term:
    """A plain field shows a related row's key or text, and none of its columns."""
    return terms.spread(value, lambda each: terms.computed("key of", each) if each.kind in ("row", "query") else each)


def _is_among(names: Term, name: str) -> Formula:
    return conditions.over(names, lambda each: conditions.contains(each, const(name)) if each.kind == "list" else FALSE)


def _below(names: Term, name: str) -> Term:
    """What dotted names, such as `author.email`, say of a nested schema."""
    found = [text.partition(".") for each in terms.items(names) if (text := libraries.text_of(each))]
    inner = [const(rest) for first, _, rest in found if first == name and rest]
    return terms.listing(inner) if inner else NONE


class _Nesting:
    """Ends cycles. Past a limit each shape is opened only once, which still shows every field's name."""

    def __init__(self) -> None:
        self._open: list[Hashable] = []
        self._opened: list[Hashable] = []

    def enter(self, key: Hashable, value: Term, shape: Callable[[], Term]) -> Term:
        if key in self._open or (len(self._opened) > _MAX_NESTED and key in self._opened):
            return _as_scalar(value)
        self._open.append(key)
        self._opened.append(key)
        shown = shape()
        self._open.pop()
        return shown


class _Dump:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self._nesting = _Nesting()

    def _meta(self, cls: Term, name: str) -> Term:
        meta = objects.member(self._m, cls.parts[0], "Meta")
        return (meta and meta.kind == "class" and objects.member(self._m, meta.parts[0], name)) or NONE

    def _option(self, schema: Term, name: str) -> Term:
        found = self._m.field(schema, name) or libraries.made_with(schema).get(None, name)
        return terms.spread(found, lambda each: NONE if each is ABSENT else each)

    def _fields(self, cls: Term) -> dict[str, Term]:
        members = objects.all_members(self._m, cls.parts[0].lineage)
        declared = {
            name: value
            for name, value in members.items()
            if value.kind != "function" and name not in ("Meta", "OPTIONS_CLASS") and self._is_field(value)
        } | terms.named(self._meta(cls, "include"))
        model = models.model(self._m, self._meta(cls, "model")) if _TAKE_ALL_COLUMNS & libraries.bases(cls) else None
        stated, more = (
            [name for each in terms.items(self._meta(cls, key)) if (name := libraries.text_of(each))]
            for key in ("fields", "additional")
        )
        columns = [name for name, column in model.columns.items() if not column.related] if model else []
        return {name: declared.get(name, NONE) for name in stated or (*columns, *declared, *more)}

    @staticmethod
    def _is_field(value: Term) -> bool:
        return value.kind in ("object", "call") and libraries.package(value) in _MARSHMALLOW

    def _is_sent(self, schema: Term, cls: Term, name: str, only: Term, exclude: Term) -> Formula:
        def is_chosen(names: Term) -> Formula:
            """A choice of fields that is made at run time may hold any."""
            is_open = names.kind != "list" or any(type(plain(each)) is not str for each in terms.items(names))
            return TRUE if is_open or _below(names, name) is not NONE else _is_among(names, name)

        sent = logic.both(conditions.over(only, is_chosen), conditions.over(self._option(schema, "only"), is_chosen))
        hidden = [exclude, *(self._option(schema, key) for key in ("exclude", "load_only"))]
        for names in (*hidden, self._meta(cls, "exclude"), self._meta(cls, "load_only")):
            sent = logic.without(sent, _is_among(names, name))
        return sent

    def schema(self, schema: Term, data: Term, is_many: bool, only: Term = NONE, exclude: Term = NONE) -> Term:
        if not (cls := objects.class_of(schema)):
            return data
        is_many = is_many or bool(plain(self._option(schema, "many")))
        return _each(self._m, data, is_many, lambda each: self._row(schema, cls, each, only, exclude))

    def _row(self, schema: Term, cls: Term, row: Term, only: Term, exclude: Term) -> Term:
        m, shown = self._m, {}
        chosen, hidden = (
            terms.listing(
                [*terms.items(given), *terms.items(self._option(schema, key)), *terms.items(self._meta(cls, key))]
            )
            for given, key in ((only, "only"), (exclude, "exclude"))
        )
        for name, declaration in self._fields(cls).items():
            field = libraries.made_with(declaration)
            if not plain(field.get(None, "load_only")) and (sent := self._is_sent(schema, cls, name, only, exclude)):
                value = self._value(schema, row, name, field, _below(chosen, name), _below(hidden, name))
                shown[libraries.text_of(field.get(None, "data_key", "dump_to")) or name] = terms.choose(
                    sent, value, ABSENT
                )
        dumped = terms.mapping(shown)
        for step in objects.all_members(m, cls.parts[0].lineage).values():
            if step in world.of(m).after_dump:
                changed = calls.call(m, step, [schema, dumped, row], {"many": terms.NO})
                dumped = terms.spread(changed, lambda each, same=dumped: same if each is NONE else each)  # type: ignore[misc]
        return dumped

    def _value(self, schema: Term, row: Term, name: str, field: Call, only: Term, exclude: Term) -> Term:
        m = self._m
        if field.name == "Method" and (method := libraries.text_of(field.get(0, "serialize"))):
            return calls.method(m, schema, method, [row], {})
        if field.name == "Function":
            return calls.call(m, field.get(0, "serialize"), [row], {})
        if field.name == "auto_field" and field.arguments:
            name = libraries.text_of(field.get(0)) or name
        value, is_many = _source(m, row, name, field), bool(plain(field.get(None, "many")))
        while field.name in _LISTS:
            field, is_many = libraries.made_with(field.get(0, "cls_or_instance")), True
        if field.name == "Pluck":
            plucked = libraries.text_of(field.get(1, "field_name")) or ""
            return _each(m, value, is_many, lambda each: _source(m, each, plucked, Call(NONE, [], {})))
        if field.name != "Nested":
            return _as_scalar(value)
        only = field.get(None, "only") if only is NONE else only
        exclude = terms.listing([*terms.items(exclude), *terms.items(field.get(None, "exclude"))])
        inner = self._nested(schema, field.get(0, "nested"))
        key = (objects.class_of(inner), repr(inner), only, exclude)
        return self._nesting.enter(key, value, lambda: self.schema(inner, value, is_many, only, exclude))

    def _nested(self, outer: Term, stated: Term) -> Term:
        """A schema, from itself, its class, its name, or a function that gives it."""
        m = self._m
        if stated.kind == "function":
            stated = calls.call(m, stated, [], {})
        elif name := libraries.text_of(stated):
            named = world.of(m).classes_named(m, name.rpartition(".")[2].lower())
            stated = outer.parts[0] if name == "self" else next(iter(named), NONE)
        return calls.instantiate(m, stated, [], {}) if stated.kind == "class" else stated


@hook(" ".join(_MARSHMALLOW), "dump dumps jsonify")
def _dump(m: Machine, call: Call) -> Term | None:
    if not objects.class_of(call.receiver):
        return None
    return _Dump(m).schema(call.receiver, call.get(0, "obj"), bool(plain(call.get(1, "many"))))


def of_result(owner: Term, name: str) -> Term | None:
    """Up to its version 2, marshmallow wraps what it dumps. No dict or list has these attributes of its own."""
    if name not in ("data", "errors") or name in terms.named(owner):
        return None
    return owner if name == "data" else terms.computed("errors")


def _model_fields(m: Machine, model: Term) -> dict[str, Term]:
    """Of a dict, or of a model that is made from dicts and other models."""
    if model.kind == "dict":
        found = terms.named(model)
        rest = found.pop("**", None)
        return (_model_fields(m, rest) if rest else {}) | found
    made = libraries.made_with(model)
    callee = (
        made.callee.parts[0] if made.callee.kind == "attr" and made.name in ("clone", "extend", "inherit") else NONE
    )
    parts = [callee] * (libraries.last_name(callee) not in ("", "Api", "Namespace", "namespace")) + made.values
    found = {name: field for part in parts if part.kind != "const" for name, field in _model_fields(m, part).items()}
    return found | m.fields.get(model, {})


def _marshalled(m: Machine, data: Term, model: Term, nesting: _Nesting, is_many: bool = False) -> Term:
    def value(row: Term, name: str, declaration: Term) -> Term:
        if declaration.kind == "dict":
            return _marshalled(m, row, declaration, nesting)
        field, is_list = libraries.made_with(declaration), False
        if field.name == "Wildcard":
            return row
        found = _source(m, row, name, field)
        while field.name in _LISTS:
            field, is_list = libraries.made_with(field.get(0, "cls_or_instance")), True
        if field.name != "Nested":
            return found if field.name == "Raw" else _as_scalar(found)
        inner, is_list = field.get(0, "model", "nested"), is_list or bool(plain(field.get(None, "as_list")))
        return nesting.enter(inner, found, lambda: _marshalled(m, found, inner, nesting, is_list))

    def with_model(each: Term) -> Term:
        # A model that can't be read may show anything.
        if not (fields := _model_fields(m, each)):
            return data
        fields = {"**" if "*" in name else name: field for name, field in fields.items()}  # a wildcard's pattern
        return _each(
            m, data, is_many, lambda row: terms.mapping({name: value(row, name, fields[name]) for name in fields})
        )

    return m.over(model, with_model)


def _enveloped(m: Machine, data: Term, call: Call) -> Term:
    shown, envelope = _marshalled(m, data, call.get(1, "fields"), _Nesting()), call.get(2, "envelope")
    return shown if envelope is NONE else terms.table({envelope: shown})


@hook(" ".join(RESTFUL), "marshal")
def _marshal(m: Machine, call: Call) -> Term:
    return _enveloped(m, call.get(0, "data"), call)


@hook("sparda", "marshal_answer")
def _marshal_answer(m: Machine, call: Call) -> Term:
    """A handler may give its status and headers beside its data."""

    def shape(answer: Term) -> Term:
        has_status = plain(web.status(m, answer), 1) != 0
        if has_status and answer.kind != "list":
            return answer
        data, *rest = answer.parts if has_status else (answer,)
        shown = _enveloped(m, data, call)
        return terms.listing([shown, *rest]) if rest else shown

    return m.over(call.get(0), shape)


def decorated(m: Machine, decorator: Term, target: Term) -> Term:
    """By `marshal_with`."""
    made = libraries.made_with(decorator)
    envelope = made.get(1 if made.callee.kind == "library" else None, "envelope")
    return calls.method(
        m, libraries.library("flask_restx"), "_marshalling", [target, made.get(0, "fields"), envelope], {}
    )
