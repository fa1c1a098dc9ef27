"""Reads the classes of SQLAlchemy, SQLModel and Django as tables."""

import posixpath
import re

from sparda import sql
from sparda.facts import Invariant, Table
from sparda.python import mentions, records, world
from sparda.resolver import calls, conditions, libraries, objects, rows, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Class, Column, Model
from sparda.resolver.terms import NONE, Term, plain
from sparda.schema import Schema

DJANGO, ALCHEMY = "django", "sqlalchemy"
_NEVER_TABLES = frozenset({"pydantic", "pydantic_settings", "enum", "builtins", "abc", "typing"})
_ALCHEMY = ("sqlalchemy", "flask_sqlalchemy", "sqlmodel")
_RELATIONS = ("ForeignKey", "OneToOneField", "ManyToManyField")
_TYPES = {"Bool": "boolean", "Integer": "integer", "Auto": "integer", "Float": "number"}


def _snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _names(values: list[Term]) -> tuple[str, ...]:
    found = (each.parts[1] if each.kind == "attr" else libraries.text_of(each) for each in values)
    return tuple(name for name in found if name)


def _type(name: str) -> str:
    return next((kind for word, kind in _TYPES.items() if word in name), "string" if name else "")


def is_django_field(value: Term) -> bool:
    name = libraries.last_name(value)
    is_of_a_form = re.search(
        r"\b(forms|serializers|wtforms|pydantic|sqlmodel|rest_framework|filters)\b", libraries.origin(value)
    )
    return (
        value.kind == "object"
        and (name.endswith(("Field", "ForeignKey")) and name != "Field")
        and not is_of_a_form
        and libraries.package(value) not in _ALCHEMY
    )


def app_label(path: str) -> str:
    return posixpath.basename(re.split(r"/(?:models|migrations)(?:/|\.py$)", "/" + path)[0]).removesuffix(".py")


def named(m: Machine, near: Class | None, target: Term) -> Term | None:
    """A model's class, from the class itself or from any spelling of its name."""
    target = terms.present(target)[0]
    if target.kind == "class":
        return target
    if (name := libraries.text_of(target)) is None:
        return None
    if name == "self" and near:
        return terms.make("class", near)
    label, _, name = name.rpartition(".")
    if label == "auth":
        return m.language.attribute(m, libraries.library("django"), name)
    found = [each for each in world.of(m).classes_named(m, name.lower()) if might_be_table(each)]
    home = label or (app_label(near.scope.module.path) if near else "")
    return next((each for each in found if app_label(each.parts[0].scope.module.path) == home), next(iter(found), None))


def might_be_table(cls: Term) -> bool:
    if "SQLModel" in libraries.bases(cls):
        return "table" in cls.parts[0].keywords
    return any(libraries.package(base) not in _NEVER_TABLES for base in cls.parts[0].foreign) and not records.is_enum(
        cls
    )


def _meta(m: Machine, cls: Class, name: str) -> Term:
    meta = objects.members(m, cls).get("Meta")
    return (meta and meta.kind == "class" and objects.member(m, meta.parts[0], name)) or NONE


def table_name(m: Machine, cls: Term) -> tuple[str, str] | None:
    """With the library that maps it. This reads no other model, so relations can't make it go round."""

    def compute() -> tuple[str, str] | None:
        own: Class = cls.parts[0]
        found = objects.all_members(m, own.lineage)
        stated = libraries.text_of(found.get("__tablename__")) or libraries.text_of(
            libraries.made_with(found.get("__table__", NONE)).get(0)
        )
        if "SQLModel" in libraries.bases(cls):
            return stated or own.name.lower(), ALCHEMY
        if stated or any(libraries.last_name(each) in ("Column", "mapped_column") for each in found.values()):
            is_abstract = plain(objects.members(m, own).get("__abstract__")) or not own.foreign
            return None if is_abstract else (stated or _snake(own.name), ALCHEMY)
        if "django.db.models.Model" in map(libraries.origin, own.foreign) or any(map(is_django_field, found.values())):
            label = libraries.text_of(_meta(m, own, "app_label")) or app_label(own.scope.module.path)
            if plain(_meta(m, own, "proxy")) and own.bases[0].kind == "class":
                return table_name(m, own.bases[0])
            return libraries.text_of(_meta(m, own, "db_table")) or f"{label}_{own.name.lower()}", DJANGO
        return None

    return m.derived(("table name", cls), compute) if cls.kind == "class" and might_be_table(cls) else None


def django_field(schema: Schema, table: str, name: str, field: Call, target: str) -> None:
    if field.name == "ManyToManyField":
        return
    is_key = field.name.endswith(("ForeignKey", "OneToOneField"))
    fields = (f"{name}_id" if is_key else name,)
    schema.add_column(table, fields[0])
    holds = {
        "primary_key": plain(field.get(None, "primary_key")),
        "unique": plain(field.get(None, "unique")) or field.name == "OneToOneField",
        "not_null": not plain(field.get(None, "null")),
        "default": "default" in field.keywords,
    }
    for kind in (kind for kind, value in holds.items() if value):
        schema.add(table, Invariant(kind, fields))
    if field.name.startswith("Positive"):
        schema.add(table, Invariant("check", fields, f"{name}>=0"))
    if is_key and plain(field.get(None, "db_constraint"), True) is not False:
        cascades = libraries.last_name(field.get(1, "on_delete")) == "CASCADE" and holds["not_null"]
        schema.add(table, Invariant("foreign_key", fields, target, bool(cascades)))


def django_constraint(schema: Schema, table: str, constraint: Term) -> None:
    made = libraries.made_with(constraint)
    name, condition = libraries.text_of(made.get(None, "name")) or "", made.get(None, "condition", "check")
    detail = "" if condition is NONE else repr(condition)
    if made.name == "UniqueConstraint":
        fields = _names(terms.items(made.get(None, "fields"))) or tuple(map(repr, made.arguments))
        schema.add(table, Invariant("unique", tuple(sorted(fields)), detail), name)
    elif made.name.endswith("Constraint"):
        schema.add(table, Invariant("check", (), detail or repr(constraint)), name)


def unique_together(schema: Schema, table: str, groups: Term) -> None:
    listed = terms.items(groups)
    for group in listed if listed and listed[0].kind == "list" else [groups] * bool(listed):
        schema.add(table, Invariant("unique", tuple(sorted(_names(terms.items(group))))))


def _django(m: Machine, cls: Class, model: Model, schema: Schema) -> None:
    model.columns["id"] = Column("integer", True)
    for name, value in objects.all_members(m, cls.lineage).items():
        if is_django_field(value):
            field = libraries.made_with(value)
            is_related = field.name.endswith(_RELATIONS)
            target = named(m, cls, field.get(0, "to")) if is_related else None
            django_field(schema, model.table, name, field, ((target and table_name(m, target)) or ("",))[0])
            is_unique = bool(plain(field.get(None, "unique")) or plain(field.get(None, "primary_key")))
            if field.name == "ManyToManyField":
                model.columns[name] = Column("", False, target or NONE, True)
            elif is_related:
                model.columns[name] = Column("", False, target or NONE, key=f"{name}_id")
                model.columns[f"{name}_id"] = Column("integer")
            else:
                model.columns[name] = Column(_type(field.name), is_unique)
    for each in terms.items(_meta(m, cls, "constraints")):
        django_constraint(schema, model.table, each)
    unique_together(schema, model.table, _meta(m, cls, "unique_together"))


def _foreign_key(fields: tuple[str, ...], target: Term, how: Call) -> Invariant:
    text = libraries.text_of(target) or repr(target)
    cascades = (libraries.text_of(how.get(None, "ondelete")) or "").upper() == "CASCADE"
    return Invariant("foreign_key", fields, text.rpartition(".")[0].rpartition(".")[2] or text, cascades)


def alchemy_constraint(schema: Schema, table: str, constraint: Term, own: tuple[str, ...] = ()) -> None:
    made = libraries.made_with(constraint)
    name = libraries.text_of(made.get(None, "name")) or ""
    if made.name in ("UniqueConstraint", "PrimaryKeyConstraint"):
        kind = "unique" if made.name == "UniqueConstraint" else "primary_key"
        schema.add(table, Invariant(kind, tuple(sorted(_names(made.arguments)))), name)
    elif made.name == "Index" and plain(made.get(None, "unique")):
        schema.add(
            table, Invariant("unique", tuple(sorted(_names(made.arguments[1:])))), libraries.text_of(made.get(0)) or ""
        )
    elif made.name == "CheckConstraint":
        text = made.get(0, "sqltext")
        schema.add(table, Invariant("check", (), sql.normal_check(libraries.text_of(text) or repr(text))), name)
    elif made.name == "ForeignKey":
        schema.add(table, _foreign_key(own, made.get(0, "column"), made), name)
    elif made.name == "ForeignKeyConstraint":
        schema.add(
            table, _foreign_key(_names(terms.items(made.get(0))), (*terms.items(made.get(1)), NONE)[0], made), name
        )
    elif made.name == "Column" and (column := libraries.text_of(made.get(0))):
        alchemy_column(schema, table, column, made, True)


def alchemy_column(schema: Schema, table: str, name: str, column: Call, is_optional: bool) -> bool:
    """Gives whether it is unique."""
    schema.add_column(table, name)
    is_key, is_unique = (bool(plain(column.get(None, key))) for key in ("primary_key", "unique"))
    holds = {
        "primary_key": is_key,
        "unique": is_unique,
        "not_null": is_key or not plain(column.get(None, "nullable"), None)
        if "nullable" in column.keywords
        else is_key or not is_optional,
        "default": not {"default", "server_default", "default_factory"}.isdisjoint(column.keywords),
    }
    for kind in (kind for kind, value in holds.items() if value):
        schema.add(table, Invariant(kind, (name,)))
    if "foreign_key" in column.keywords:
        schema.add(table, _foreign_key((name,), column.keywords["foreign_key"], column))
    for each in column.arguments:
        alchemy_constraint(schema, table, each, (name,))
    return is_key or is_unique


def _alchemy(m: Machine, cls: Term, model: Model, schema: Schema) -> None:
    found, types = objects.all_members(m, cls.parts[0].lineage), records.fields(m, cls)
    is_sqlmodel = "SQLModel" in libraries.bases(cls)
    for name in dict.fromkeys([*types, *found]):
        value, kind = found.get(name, NONE), types.get(name)
        if value.kind == "property" and value.parts[0] in world.of(m).declared_attributes and name != "__tablename__":
            value = calls.call(m, value.parts[0], [terms.UNKNOWN], {})
            found[name] = value
        inner, notes = records.unwrapped(m, kind) if kind else (NONE, [])
        made = libraries.made_with(
            next((each for each in notes if value is NONE and each.kind in ("call", "object")), value)
        )
        is_hidden = bool(plain(made.get(None, "exclude")))
        made = libraries.made_with(made.keywords["sa_column"]) if "sa_column" in made.keywords else made
        if made.name in ("relationship", "Relationship"):
            is_many = inner.kind == "generic" or "[" in str(plain(kind, "")) or "secondary" in made.keywords
            listed = inner.parts[1] if inner.kind == "generic" else inner
            target = made.get(0, "argument", default=records.unwrapped(m, listed)[0])
            is_single = plain(made.get(None, "uselist")) is False or (kind is not None and not is_many)
            chosen = _names(terms.items(made.get(None, "foreign_keys")) or [made.get(None, "foreign_keys")])
            model.columns[name] = Column(
                "one" if is_single else "",
                False,
                named(m, cls.parts[0], target) or target,  # set-up may read a model before that class is defined
                is_many,
                "".join(chosen[:1]).rpartition(".")[2].strip("[]"),
            )
        elif made.name in ("Column", "mapped_column") or (
            kind and (is_sqlmodel or libraries.last_name(kind) == "Mapped")
        ):
            is_optional = made.name == "Column" or kind is None or records.is_optional(kind)
            is_unique = alchemy_column(schema, model.table, name, made, is_optional)
            stated = next(
                (
                    libraries.last_name(each)
                    for each in made.arguments
                    if libraries.last_name(each) not in ("", "ForeignKey")
                ),
                "",
            )
            model.columns[name] = Column(
                "boolean"
                if libraries.last_name(inner) == "bool"
                else _type(stated or libraries.last_name(inner) or "id"),
                is_unique,
                is_hidden=is_hidden,
            )
    for each in (
        *terms.items(found.get("__table_args__")),
        *libraries.made_with(found.get("__table__", NONE)).arguments,
    ):
        alchemy_constraint(schema, model.table, each)


def read(m: Machine, cls: Term) -> tuple[Model, Table] | None:
    def compute() -> tuple[Model, Table] | None:
        if not (name := table_name(m, cls)):
            return None
        model, schema = Model(name[0], name[1], cls), Schema("model")
        _, schema.file, schema.line = cls.parts[0].step
        _django(m, cls.parts[0], model, schema) if model.library == DJANGO else _alchemy(m, cls, model, schema)
        return model, (*schema.tables(), Table(model.table, "model", schema.file, schema.line))[0]

    return m.derived(("model", cls), compute)


def model(m: Machine, cls: Term | None) -> Model | None:
    found = read(m, cls) if cls and cls.kind == "class" else None
    return found[0] if found else None


def is_abstract(m: Machine, cls: Term) -> bool:
    return bool(plain(_meta(m, cls.parts[0], "abstract")) or plain(_meta(m, cls.parts[0], "proxy")))


def _keys_to(m: Machine, holder: Model, target: Model) -> list[str]:
    found = read(m, holder.cls) if holder.cls else None
    return (
        [
            each.fields[0]
            for each in found[1].invariants
            if each.type == "foreign_key" and each.detail == target.table and each.fields
        ]
        if found
        else []
    )


def _reverse_relation(m: Machine, own: Model, name: str) -> Column | None:
    """An attribute that a model gets from one that points at it."""
    stating = mentions.files(m, mentions.RELATION, name)
    holders = [cls for path in stating for cls in world.of(m).classes_named(m, path)]
    for cls in holders + (world.of(m).classes_named(m, name.removesuffix("_set")) if own.library == DJANGO else []):
        holder = model(m, cls)
        for field, column in holder.columns.items() if holder and not is_abstract(m, cls) else ():
            if column.related and (table_name(m, column.related) or ("",))[0] == own.table:
                made = libraries.made_with(objects.member(m, cls.parts[0], field) or NONE)
                stated, is_many = made.get(None, "related_name", "backref"), made.name != "OneToOneField"
                options = libraries.made_with(stated)
                if name == (
                    libraries.text_of(options.get(0, default=stated)) or cls.parts[0].name.lower() + "_set" * is_many
                ):
                    if own.library == DJANGO:
                        return Column("", False, cls, is_many, column.key or field, True)
                    return Column(
                        "one" * (plain(options.get(None, "uselist")) is False),
                        False,
                        cls,
                        "secondary" in made.keywords,
                        column.key,
                    )
    return None


def _joined(m: Machine, own: Model, other: Model, name: str, column: Column) -> Column:
    """SQLAlchemy leaves it to the keys which side holds a relation."""
    ours, theirs = _keys_to(m, own, other), _keys_to(m, other, own)
    if ours and not column.is_many:
        return column._replace(key=column.key or (ours[0] if len(ours) == 1 else f"{name}_id"))
    if theirs:
        return column._replace(is_many=column.type != "one", key=column.key or theirs[0], is_reverse=True)
    return column._replace(key="" if column.is_many else f"{name}_id")


def attribute(m: Machine, row: Term, own: Model, name: str) -> Term | None:
    """A column of a row, or the rows that it is related to."""
    if terms.is_new(row) and (given := rows.given(row).get(name)):
        return given
    column = own.columns.get(name)
    if not column and own.cls and not objects.member(m, own.cls.parts[0], name):
        column = m.derived(("reverse", own, name), lambda: _reverse_relation(m, own, name))
    if not column:
        return None
    if not (other := model(m, column.related and named(m, own.cls.parts[0] if own.cls else None, column.related))):
        return conditions.attribute(row, name)
    column = _joined(m, own, other, name, column) if own.library == ALCHEMY else column
    anyone, key = terms.row(other), conditions.attribute(row, "id")
    if not column.is_many:
        pair = {column.key: key} if column.is_reverse else {"id": conditions.attribute(row, column.key)}
        return terms.row(other, terms.mapping(pair))
    if column.key.endswith("_id") or (column.key and own.library == ALCHEMY):
        return terms.query(
            other, conditions.equal(conditions.attribute(anyone, column.key), key), "related", terms.EMPTY
        )
    return terms.query(other, conditions.contains(conditions.attribute(row, name), anyone), "related", terms.EMPTY)
