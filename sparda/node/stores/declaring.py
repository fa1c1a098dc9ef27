"""Reads the models of Mongoose, Sequelize, TypeORM and Medusa."""

import dataclasses
import re

from sparda.facts import Invariant
from sparda.node import classes, world
from sparda.node.catalog import hook, is_function, option, snake
from sparda.node.stores import columns, tables
from sparda.node.stores.tables import Declared
from sparda.resolver import calls, granting, libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.program import Column
from sparda.resolver.terms import NO, NONE, YES, Term, plain

_COLUMNS = ("Column", "Prop", "PrimaryColumn", "PrimaryGeneratedColumn", "CreateDateColumn", "UpdateDateColumn")
_RELATIONS = {"ManyToOne": False, "OneToOne": False, "OneToMany": True, "ManyToMany": True}
_RELATIONS |= {"BelongsTo": False, "HasOne": False, "HasMany": True, "BelongsToMany": True}


def _is_on(options: Term, name: str) -> bool:
    return (*terms.items(value := option(options, name)), value)[0] is YES


def _refer(model: Declared, name: str, options: Term) -> None:
    """Mongoose's references, also those in arrays and nested documents."""
    for each in terms.items(options) or [options]:
        if (target := option(each, "ref")) is not NONE:
            model.links[name] = target
            continue
        inner = terms.named(libraries.made_with(each).get(0) if libraries.last_name(each) == "Schema" else each)
        for key, value in inner.items():
            _refer(model, name if key == "type" else f"{name}.{snake(key)}", value)


def _add(model: Declared, name: str, options: Term, *rules: str, kind: str = "") -> None:
    stated = option(options, "type", options)
    _refer(model, snake(name), options)
    if option(options, "select") is NO:
        model.hidden.add(snake(name))
        model.unread.add(snake(name))
    is_required = _is_on(options, "required") or option(options, "allowNull") is NO
    has_default = any(option(options, each) is not NONE for each in ("default", "defaultValue"))
    own = {"unique": _is_on(options, "unique"), "not_null": is_required, "primary_key": _is_on(options, "primaryKey")}
    parent = libraries.text_of(option(options, "ref", option(option(options, "references"), "model"))) or ""
    model.add(
        name,
        kind or libraries.last_name(stated) or str(plain(stated, "")),
        *(*rules, *(rule for rule, holds in own.items() if holds), "default" * has_default),
        parent=parent,
    )
    model.defaults(name, option(options, "default", option(options, "defaultValue")))
    stated = option(options, "enum")
    if granting.PRIVILEGE.search(snake(name)) and (values := terms.items(option(stated, "values", stated))):
        listed = ", ".join(sorted(map(repr, values)))  # it may be all that keeps a sign-up from choosing `admin`
        model.invariants.append(Invariant("check", (snake(name),), f"{snake(name)} in ({listed})"))


def _of_fields(m: Machine, name: Term, fields: Term, library: str, cls: Term | None = None) -> Declared:
    model = tables.declared(m, libraries.text_of(name) or "(unknown)", library, cls)
    model.add("id", "", "primary_key")
    for field, options in terms.named(fields).items():
        _add(model, field, options) if field != "**" else None
    return model


def _logged(m: Machine, owner: Term, name: str) -> list[Call]:
    return [each.call for each in world.of(m).log.get(owner, ()) if each.call.name == name]


def _settings(m: Machine, schema: Term, name: str) -> list[Term]:
    later = (each.get(1) for each in _logged(m, schema, "set") if plain(each.get(0)) == name)
    return [option(libraries.made_with(schema).get(1), name), *later]


def _unserialised(m: Machine, model: Declared, schema: Term) -> set[str]:
    """The fields that the schema's `toJSON` takes out, or that are marked for a plugin to."""
    fields = terms.named(libraries.made_with(schema).get(0))
    marked = {name for name, each in fields.items() if _is_on(each, "private") or _is_on(each, "hide")}
    left = marked if _logged(m, schema, "plugin") else set()
    whole = terms.mapping({name: terms.computed("field", terms.const(name)) for name in fields})
    stated = _settings(m, schema, "toJSON")
    results = [
        calls.call(m, each, [whole, whole], {}) for one in stated if is_function(each := option(one, "transform"))
    ]
    if own := own_member(m, model, "methods", "toJSON"):
        results.append(calls.call(m, own, [], {"this": whole}))
    for result in (each for each in results if each.kind == "dict" and "**" not in terms.named(each)):
        left |= {name for name in fields if option(result, name) is NONE}
    return set(map(snake, left))


def _index(m: Machine, model: Declared, schema: Term) -> None:
    for index in _logged(m, schema, "index"):
        model.constrain("unique", list(terms.named(index.get(0))) * _is_on(index.get(1), "unique"))


def registry(file: str) -> Term:
    """Its fields are the models that the file gave to Mongoose, which it need not export."""
    return terms.make("op", "the models of", terms.const(file))


@hook("mongoose", "model")
def _mongoose(m: Machine, call: Call) -> Term:
    schema = call.get(1)
    if schema is NONE:
        return tables.handle(tables.by_name(m, libraries.text_of(call.get(0)) or "(unknown)"), "mongoose")
    model = _of_fields(m, call.get(0), libraries.made_with(schema).get(0), "mongoose")
    model.schema = schema
    model.hide(_unserialised(m, model, schema))
    model.shapes_objects = any(option(each, "transform") is not NONE for each in _settings(m, schema, "toObject"))
    for virtual in _logged(m, schema, "virtual"):
        _refer(model, snake(str(plain(virtual.get(0)))), virtual.get(1))
    _index(m, model, schema)
    m.fields.setdefault(registry(model.file), {})[model.spelled] = handle = tables.handle(model, "mongoose")
    return handle


@hook("sequelize", "define")
def _defined(m: Machine, call: Call) -> Term:
    return tables.handle(_with_indexes(_of_fields(m, call.get(0), call.get(1), "sequelize"), call.get(2)), "sequelize")


def _with_indexes(model: Declared, options: Term) -> Declared:
    for index in terms.items(option(options, "indexes")):
        model.constrain(
            "unique", [str(plain(each)) for each in terms.items(option(index, "fields"))] * _is_on(index, "unique")
        )
    model.unread = {
        snake(str(plain(each)))
        for each in terms.items(option(option(option(options, "defaultScope"), "attributes"), "exclude"))
    }
    model.hidden |= model.unread
    model.scopes, model.applied = option(options, "scopes"), terms.listing([option(options, "defaultScope")])
    return model


def _scope(m: Machine, model: Declared, given: Term) -> Term:
    """By its name, or as `{method: [name, ...arguments]}`."""
    name, *arguments = option(given, "method").parts if option(given, "method").kind == "list" else [given]
    if plain(name) == "defaultScope":
        return (*model.applied.parts, NONE)[0]
    found = option(model.scopes, str(plain(name))) if name.kind == "const" else name
    return calls.call(m, found, arguments, {}) if is_function(found) else found


def scoped(m: Machine, handle: Term, given: list[Term]) -> Term:
    """Sequelize's scopes take the place of the default one, which may be all that hides a column."""
    if not isinstance(model := handle.parts[0], Declared):
        return handle
    applied = terms.listing(_scope(m, model, one) for each in given for one in terms.items(each) or [each])
    shown = [name for each in applied.parts for name in columns.attributes(option(each, "attributes"))]
    kept = columns.chosen(dataclasses.replace(model, hidden=set()), shown)
    left = {name for name, each in model.columns.items() if name not in kept and not each.related}
    if left == model.unread and not any(_narrows(each) for each in (*applied.parts, *model.applied.parts)):
        return handle
    own = dataclasses.replace(model, hidden=model.unserialised | left, unread=left, applied=applied)
    return tables.handle(m.derived(("scoped", model, applied), lambda: own), handle.parts[1])


def _narrows(scope: Term) -> bool:
    return any(option(scope, each) is not NONE for each in ("where", "include"))


def before(m: Machine, model: Declared, name: str) -> list[Term]:
    """The functions that Mongoose runs ahead of a query of this name."""

    def fits(given: Term) -> bool:
        is_pattern = given.kind == "op" and given.parts[0] == "regex"
        pattern = plain(given.parts[1])[1:].rpartition("/")[0] if is_pattern else ""
        return name.startswith(pattern[1:]) if pattern.startswith("^") else plain(given) == name

    hooks = _logged(m, model.schema, "pre") if model.schema else []
    return [each.arguments[-1] for each in hooks if any(map(fits, terms.items(each.get(0)) or [each.get(0)]))]


def initialised(m: Machine, cls: Term, call: Call) -> None:
    """Sequelize's `Model.init`."""
    model = _of_fields(m, terms.const(cls.parts[0].name), call.get(0), "sequelize", cls)
    if own := objects.member(m, cls.parts[0], "toJSON"):
        whole = terms.mapping(
            {each.spelled or name: terms.computed("field", terms.const(name)) for name, each in model.columns.items()}
        )
        asked = list[Term]()

        def get(m: Machine, arguments: list[Term], keywords: object) -> Term:
            asked.extend(arguments)
            return whole

        this = terms.table(terms.entries(whole) | {terms.const("get"): calls.native(get)})
        if (shown := calls.call(m, own, [this], {})).kind == "dict" and "**" not in terms.named(shown):
            model.hide({snake(name) for name in terms.named(whole) if option(shown, name) is NONE})
            model.keeps_instances = not any(_is_on(each, "plain") for each in asked)
    m.set_field(cls, "%model", tables.handle(_with_indexes(model, call.get(1)), "sequelize"))


def associated(m: Machine, model: Declared, call: Call) -> Term:
    """Gives what an `include` can name the association by."""
    target = of_class(m, call.get(0)) or call.get(0)
    usual = target.parts[0].table if target.kind == "model" else "(unknown)"
    if call.name.endswith("Many") and not usual.endswith("s"):
        usual = re.sub("(?<=[^aeiou])y$", "ie", usual) + "s"
    model.links[name := snake(libraries.text_of(option(call.get(1), "as")) or usual)] = target
    if call.name == "belongsTo":
        _belongs(m, model, call)
    return terms.mapping({"model": target, "as": terms.const(name)})


def _belongs(m: Machine, model: Declared, call: Call) -> None:
    """Only in `associate`: a call elsewhere would count or not, as its file had been loaded."""
    parent = of_class(m, call.get(0)) or call.get(0)
    if parent.kind == "model" and m.frame.function and m.frame.function.name == "associate":
        name, stated = (
            libraries.text_of(option(call.get(1), "as")) or parent.parts[0].table,
            option(call.get(1), "foreignKey"),
        )
        model.add(key := libraries.text_of(option(stated, "name", stated)) or f"{name}Id")
        model.columns[snake(name)] = Column("", related=parent, key=snake(key))


def _relation(m: Machine, model: Declared, name: str, made: Call) -> None:
    target = calls.call(m, made.get(0), [], {}) if is_function(made.get(0)) else made.get(0)
    table = target.parts[0].name if target.kind == "class" else libraries.text_of(target) or name
    model.relate(name, table, _RELATIONS[made.name])
    model.links[snake(name)] = target
    model.eager |= {snake(name)} if _is_on((NONE, *made.arguments)[-1], "eager") else set()
    if made.name == "ManyToOne":
        options = made.arguments[-1]
        rule = "not_null" * (option(options, "nullable") is NO)
        model.add(f"{name}Id", "", rule, parent=table, cascades=plain(option(options, "onDelete")) == "CASCADE")


def _is_unique(made: Call) -> bool:
    return made.name == "Unique" or (made.name == "Index" and _is_on((NONE, *made.arguments)[-1], "unique"))


def _of_class(m: Machine, cls: Term) -> Declared:
    model = tables.declared(m, cls.parts[0].name, "typeorm" if classes.decorator(m, cls, "Entity") else "mongoose", cls)
    model.add("id")
    for name in classes.members_with(m, cls, "@"):
        found = classes.decorators(m, cls, name)
        is_unique = any(map(_is_unique, found))
        for made in found:
            options = next((each for each in made.arguments if each.kind == "dict"), NONE)
            if made.name in _RELATIONS:
                _relation(m, model, name, made)
            elif made.name in _COLUMNS:
                is_required = made.name == "Column" and not _is_on(options, "nullable")
                rules = "primary_key" * made.name.startswith("Primary"), "not_null" * is_required, "unique" * is_unique
                _add(model, name, options, *rules, kind=str(plain(classes.type_of(m, cls, name), "")))
            elif made.name == "Exclude":
                model.hide({snake(name)})
    for made in classes.decorators(m, cls):
        if _is_unique(made):
            model.constrain("unique", [str(plain(one)) for each in made.arguments for one in terms.items(each)])
        elif made.name == "Check" and made.arguments:
            model.check(made.arguments[-1])
    for schema in [each for each in world.of(m).log if libraries.last_name(each) == "createForClass"]:
        _index(m, model, schema) if libraries.made_with(schema).get(0) is cls else None
    return model


def of_class(m: Machine, cls: Term) -> Term | None:
    """What queries of a class go to, if it is a model."""
    if cls.kind != "class":
        return None
    if found := m.fields.get(cls, {}).get("%model"):
        return found
    if not classes.decorator(m, cls, "Entity", "Schema", "Table"):
        return None
    model = m.derived(("entity", cls), lambda: _of_class(m, cls))
    return tables.handle(model, "sequelize" if classes.decorator(m, cls, "Table") else model.library)


@hook("@medusajs/framework @medusajs/utils", "define")
def _medusa(m: Machine, call: Call) -> Term:
    name = call.get(0)
    model = tables.declared(m, libraries.text_of(option(name, "name", name)) or "(unknown)", "medusa")
    for field, column in terms.named(call.get(1)).items():
        steps = tables.steps(column)
        rules = (
            "primary_key" * ("primaryKey" in steps),
            *({"unique", "default"} & {*steps}),
            "not_null" * ("nullable" not in steps),
        )
        if {"hasMany", "hasOne", "manyToMany"} & {*steps}:
            model.relate(field, field, "hasOne" not in steps)
        else:
            model.add(f"{field}_id" if "belongsTo" in steps else field, ["", *steps][-1], *rules)
    return tables.handle(model, "medusa")


def own_member(m: Machine, model: Declared, group: str, name: str) -> Term | None:
    """One of the `methods` or `statics` that the app gave a schema."""
    held = model.schema and objects.attribute(m, model.schema, group)
    own = terms.named(held) | m.fields.get(held, {}) if held else {}
    return next((each for key, each in own.items() if snake(key) == snake(name)), None)
