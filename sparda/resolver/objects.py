"""Looks names up in modules, classes and objects."""

from sparda.resolver import calls, conditions, expressions, flows, folding, rows, shapes, statements, terms
from sparda.resolver.machine import Frame, Machine, is_of_the_request
from sparda.resolver.program import Class, Module, Scope
from sparda.resolver.terms import ABSENT, EMPTY, NO_KEYWORDS, NONE, UNKNOWN, Term, plain
from sparda.summary import Node

_MAX_CHOICES = 32  # in a record that is stored in one of several objects
_HOLD_NO_FIELDS = frozenset({"const", "list", "dict", "query", "input"})


def _lasting(m: Machine, value: Term, name: str) -> Term:
    """What set-up left empty is filled at run time, so a request can't count on its being empty."""
    if not m.is_setting_up and (value is EMPTY or value is NO_KEYWORDS or value is NONE):
        return terms.config(name, is_secret=conditions.is_secret_name(name))
    return value


def defined(m: Machine, module: Module, name: str, depth: int = 0) -> Term | None:
    found = module.scope.names.get(name)
    if found is None:
        inner = (star.parts[0] for star in reversed(module.stars) if star.kind == "module" and depth < 20)
        return next(filter(None, (defined(m, each, name, depth + 1) for each in inner)), None)
    if depth > 20:
        return UNKNOWN  # modules that import the name from each other
    if found.kind != "choice":
        return _imported(m, found, depth) if found.kind == "member" else found
    return terms.spread(found, lambda each: _imported(m, each, depth) if each.kind == "member" else each)


def _imported(m: Machine, member: Term, depth: int) -> Term:
    source, name = member.parts
    found = defined(m, source.parts[0], name, depth + 1) if source.kind == "module" else None
    if source.kind == "library":
        return m.language.attribute(m, source, name) or UNKNOWN
    return found or m.language.inherited(m, source, name) or terms.computed("missing", terms.const(name))


def global_name(m: Machine, module: Module, name: str) -> Term | None:
    m.frame.reads.add(module.whole or ("name", module.path, name))
    found = defined(m, module, name)
    return found and current(m, found if module.is_sketch else _lasting(m, found, name))


def current(m: Machine, found: Term) -> Term:
    """A `live` name, such as a framework's current user, has another value in each request."""
    return calls.call(m, found.parts[0], [], {}) if found.kind == "live" and not m.is_setting_up else m.narrowed(found)


def members(m: Machine, cls: Class) -> dict[str, Term]:
    if cls.members is None:
        cls.members, summary = Scope(cls.scope.module, cls.scope, {}), cls.scope.module.summary
        frame = cls.reading = Frame(cls.members, cls=cls)
        frame.may_cycle = True
        m.apart(frame, lambda: statements.run(m, summary.body(cls.body) if summary else ()))
    m.frame.reads.add(cls.reading)
    return cls.members.names


def all_members(m: Machine, lineage: list[Class]) -> dict[str, Term]:
    """Those of a class hide those of its bases."""
    return {name: value for each in reversed(lineage) for name, value in members(m, each).items()}


def member(m: Machine, cls: Class, name: str, after: Class | None = None) -> Term | None:
    lineage = cls.lineage[cls.lineage.index(after) + 1 :] if after in cls.lineage else cls.lineage
    for each in lineage:
        changed = m.fields.get(each.term)
        if found := (changed and changed.get(name)) or members(m, each).get(name):
            return found
    return None


def annotations(m: Machine, cls: Class) -> dict[str, tuple[Class, Node]]:
    """A class's declared fields, each with the class that declares it."""
    found: dict[str, tuple[Class, Node]] = {}
    for each in reversed(cls.lineage):
        members(m, each)
        found |= {name: (each, node) for name, node in each.annotations.items()}
    return found


def class_of(term: Term) -> Term | None:
    """The class of an instance, if the app or a sketch defines it."""
    if term.kind == "object":
        cls = term.parts[0]
    else:
        model = term.parts[0] if term.kind == "row" else term.parts[1] if term.kind == "caller" else None
        cls = model and model.cls
    return cls if cls and cls.kind == "class" else None


def method(m: Machine, owner: Term, name: str) -> Term | None:
    """As the app defines it. Nothing is run to find it."""
    if owner.kind == "module":
        return defined(m, owner.parts[0], name)
    cls = owner if owner.kind == "class" else class_of(owner)
    return member(m, cls.parts[0], name) if cls else None


def bound(m: Machine, found: Term, instance: Term | None, cls: Term) -> Term:
    if found.kind == "choice":
        return m.over(found, lambda each: bound(m, each, instance, cls))
    if found.kind == "static":
        return found.parts[0]  # type: ignore[no-any-return]
    if found.kind == "classmethod":
        return terms.make("bound", found.parts[0], cls)
    if found.kind == "property":
        return calls.call(m, found.parts[0], [instance or cls], {}) if instance else found
    return (
        terms.make("bound", found, instance, keeps=0) if instance and found.kind in ("function", "wrapped") else found
    )


def _declared(m: Machine, owner: Term, name: str) -> Term:
    if found := m.language.attribute(m, owner, name):
        return current(m, found)
    if owner.kind == "const" and not plain(owner):
        return terms.NOTHING if owner is NONE else conditions.attribute(owner, name)
    if owner.kind == "dict" and name in terms.named(owner) and name not in dir(dict):
        return terms.named(owner)[name]  # as a request's state shows one
    if owner.kind == "super":
        after, instance = owner.parts
        cls = instance if instance.kind == "class" else class_of(instance)
        if cls and (found := member(m, cls.parts[0], name, after.parts[0])):
            return bound(m, found, None if instance is cls else instance, cls)
        return m.language.inherited(m, instance, name) or terms.make("attr", instance, name)
    if owner.kind == "class":
        if found := member(m, owner.parts[0], name):
            return bound(m, found, None, owner)
    elif cls := class_of(owner):
        if found := member(m, cls.parts[0], name):
            return bound(m, found, owner, cls)
        if found := member(m, cls.parts[0], "__getattr__"):
            return calls.call(m, found, [owner, terms.const(name)], {})
    return m.language.inherited(m, owner, name) or conditions.attribute(owner, name)


def _unset(m: Machine, owner: Term, name: str) -> Term:
    """A field that only other paths have set. One that the app adds to a request has no other source."""
    found = _declared(m, owner, name)
    return NONE if owner.kind == "request" and found is conditions.attribute(owner, name) else found


def attribute(m: Machine, owner: Term, name: str) -> Term:
    kind = owner.kind
    if kind == "choice":
        return m.over(owner, lambda each: attribute(m, each, name))
    if owner.taint & terms.INPUT:
        shapes.note_read(m, owner, name)
    if kind == "module":
        return global_name(m, owner.parts[0], name) or m.language.inherited(m, owner, name) or UNKNOWN
    if kind in _HOLD_NO_FIELDS or kind == "class" or not (found := m.field(owner, name)):
        return _declared(m, owner, name)
    if found.kind == "choice" and ABSENT in found.parts:
        return m.over(found, lambda each: _unset(m, owner, name) if each is ABSENT else each)
    return _lasting(m, found, name) if _outlives_requests(owner) and name not in m.heap.get(owner, ()) else found


def store(m: Machine, owner: Term, name: str, value: Term) -> None:
    if owner.kind == "choice":
        if value.kind == "dict" and not value.taint & terms.INPUT and folding.choices_in(value) > _MAX_CHOICES:
            value = flows.without_choices(value)  # how the owner was chosen would be copied into each of them
        m.over(owner, lambda each: store(m, each, name, value))
    elif owner.kind == "module":
        if m.is_setting_up:
            owner.parts[0].scope.names[name] = value
    elif owner.kind not in _HOLD_NO_FIELDS and not m.language.stored(m, owner, name, value):
        if m.is_setting_up or value.taint & (terms.CALLER | terms.INPUT) or not _outlives_requests(owner):
            m.set_field(owner, name, value)


def _outlives_requests(owner: Term) -> bool:
    """What a request stores in one of the app's own singletons, other than its own data, is a cache."""
    cls = owner.parts[0] if owner.kind == "object" and not is_of_the_request(owner) else NONE
    return cls.kind == "class" and not cls.parts[0].scope.module.is_sketch


def lookup(table: Term, key: Term, default: Term) -> Term:
    """With an unknown key, each entry is a case of its own."""
    pairs = terms.entries(table)
    rest = pairs.pop(terms.const("**"), None)
    if rest:
        default = (
            conditions.attribute(rest, plain(key)) if type(plain(key)) is str else terms.computed("item", rest, key)
        )
    if key.kind == "const" and key in pairs:
        cases = [(1, pairs[key])]
    elif len(pairs) > terms.MAX_ARMS and key.kind != "const":
        return terms.computed("item", table, key, adds=key.taint & terms.CALLER)
    else:
        cases = [(conditions.equal(key, known), value) for known, value in pairs.items()]
    found = folding.bounded_inside(terms.among([*cases, (1, default)]))
    return terms.spread(found, lambda each: default if each is ABSENT else each)


def item(m: Machine, owner: Term, key: Term) -> Term:
    if owner.kind == "choice":
        return m.over(owner, lambda each: item(m, each, key))
    index = plain(key)
    if owner.kind == "dict":
        found = m.narrowed(lookup(owner, key, ABSENT))
        if found is ABSENT:  # some function that we passed it to has filled it
            return terms.computed("item", owner, key)
        m.require(conditions.is_there(found), terms.make("library", "builtins.KeyError"))
        return m.narrowed(found)
    if owner.kind == "list" and type(index) is int and -len(owner.parts) <= index < len(owner.parts):
        parts = [m.narrowed(part) for part in (owner.parts[:index] if index >= 0 else owner.parts[index:])]
        found = m.narrowed(owner.parts[index])
        if not any(each is ABSENT or each.kind == "splat" for part in parts for _, each in terms.arms(part)):
            if not any(each.kind == "splat" for each in terms.present(found)):
                return terms.spread(found, lambda each: NONE if each is ABSENT else each)
    if owner.kind == "row" and type(index) is int and (selected := m.field(owner, rows.SELECTED)):
        return item(m, selected, key)
    if owner is NONE or owner is terms.NOTHING:
        return terms.NOTHING
    if own := m.language.operate(m, "[]", owner, key):
        return own
    m.frame.risk = m.frame.risk or (m.path, owner)
    if type(index) is str:
        return attribute(m, owner, index)
    return terms.computed("item", owner, key, adds=owner.taint & terms.CALLER)


def cast(m: Machine, value: Term, annotation: Node, scope: Scope) -> Term:
    """An annotation says what a value is where nothing else does."""
    if value.kind in ("call", "op") and not value.taint & terms.INPUT and value is not ABSENT:
        return m.language.cast(m, value, expressions.value_in(m, scope, annotation))
    return value
