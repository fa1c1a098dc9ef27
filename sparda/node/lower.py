"""Lowers statements, modules and classes to the summary form.

A module's exports are its names that begin with `export `. A class's member `@name` lists a member's decorators,
`(name` a method's parameters and `:name` a field's type, with whether it is an array.
`@` alone is for the class itself.
"""

import functools
import re
from collections.abc import Callable, Iterator

from sparda.node import syntax, values
from sparda.node.syntax import Tree, key, line, parts, text
from sparda.node.values import CLASSES, FUNCTIONS, NONE, THIS, assignment, field, intrinsic, value
from sparda.summary import WHOLE, Block, Node, Span

_DECLARATIONS = ("lexical_declaration", "variable_declaration")
_NAMES = ("identifier", "shorthand_property_identifier_pattern")
# These change a query builder in place.
_NARROWS = re.compile(
    r"(?:and|or)?(?:[wW]here|[oO]n(?![a-z]))\w*|select|addSelect|\w*[jJ]oin(?:AndSelect)?|setParameters?"
    r"|modify|populate|lean|find|and|or"
)
_ARRAY = re.compile(r"\[\]|Array<")
_UPDATES = re.compile(r"update|upsert|find\w+AndUpdate")
_SETS_UP = re.compile(rb"""["'](?:express|passport)["']|\b(?:app|router)\.(?:use|route)\(""")


def _bound(pattern: Tree) -> Iterator[str]:
    if pattern.type in _NAMES:
        yield text(pattern)
    elif inner := pattern.child_by_field_name("value") or pattern.child_by_field_name("left"):
        yield from _bound(inner)
    else:
        yield from (name for each in parts(pattern) for name in _bound(each))


def _declared(statements: list[Tree]) -> set[str]:
    declarators = (each for node in statements if node.type in _DECLARATIONS for each in parts(node))
    return {name for each in declarators for name in _bound(each.child_by_field_name("name"))}


def _set(at: int, name: str, given: Node) -> Node:
    return ("assign", at, (("name", name),), given, None)


def _deferred(node: Tree, name: str) -> Node:
    inner = values.bare(node)
    if inner.type in FUNCTIONS or not inner.named_child_count or inner.type == "string":
        return values.named(node, name) if inner.type != "identifier" else ("lazy", value(inner))
    body = ("function", name, (), None, syntax.span(node, syntax.EXPRESSION), line(node))
    return ("lazy", ("call", body, (), (), line(node)))


class _Statements:
    """Of one function. The summary form has no blocks, so a name that a block declares anew is put back after it."""

    def __init__(self, known: set[str], is_lazy: bool = False) -> None:
        self._known, self._is_lazy, self._depth = known, is_lazy, 0
        self.own, self.changed = set(known), set[str]()

    def block(self, statements: list[Tree]) -> Block:
        declared, outer = _declared(statements), self._known
        hidden = sorted(declared & outer) * bool(self._depth)
        self._known, self.own, self._depth = outer | declared, self.own | declared, self._depth + 1
        hoisted = sorted(
            statements,
            key=lambda each: (
                (each.child_by_field_name("declaration") or each).type not in FUNCTIONS
                and each.type != "import_statement"
            ),
        )
        lowered = [node for each in hoisted for node in self.statement(each)]
        self._known, self._depth = outer, self._depth - 1
        saved = [(name, f"%{name}{self._depth}") for name in hidden]
        at = line(statements[0]) if statements else 0
        before = (_set(at, copy, ("name", name)) for name, copy in saved)
        return (*before, *lowered, *(_set(at, name, ("name", copy)) for name, copy in saved))

    def statement(self, node: Tree) -> Block:
        lower: Callable[[Tree], Block] | None = getattr(self, f"_{node.type.removesuffix('_statement')}", None)
        if node.type in _DECLARATIONS:
            return tuple(each for declarator in parts(node) for each in self._declarator(declarator))
        if node.type in FUNCTIONS or node.type in CLASSES:
            made = values.named(node, "")
            return (_set(line(node), made[1], ("lazy", made) if made[0] == "class" and self._is_top else made),)
        return lower(node) if lower else ()

    @property
    def _is_top(self) -> bool:
        return self._is_lazy and self._depth == 1

    def _inner(self, node: Tree, name: str) -> Block:
        child = node.child_by_field_name(name)
        child = parts(child)[-1] if child and child.type in ("else_clause", "finally_clause") else child
        return self.statement(child) if child else ()

    def _statement_block(self, node: Tree) -> Block:
        return self.block(parts(node))

    def _labeled(self, node: Tree) -> Block:
        return self._inner(node, "body")

    def _declarator(self, node: Tree) -> Block:
        pattern, given = (node.child_by_field_name(each) for each in ("name", "value"))
        if given and pattern.type == "identifier" and self._is_top:
            return (_set(line(node), text(pattern), _deferred(given, text(pattern))),)
        return assignment(pattern, values.declared(node, pattern, given) if given else NONE)

    def _of_method(self, node: Tree, called: Tree) -> Block | None:
        """A call that changes an object or a query builder."""
        if text(called) == "Object.assign" and (merged := parts(node.child_by_field_name("arguments"))):
            return (("change", line(node), values.target(value(merged[0])), None, value(node)),)
        root, names = called, list[str]()
        while root.type in ("member_expression", "call_expression"):
            names += [text(root.child_by_field_name("property"))] if root.type == "member_expression" else []
            root = root.child_by_field_name("object") or root.child_by_field_name("function")
        if root.type in ("identifier", "this") and any(map(_NARROWS.fullmatch, names)):
            built = intrinsic("built", node, ("const", text(root)), value(root), values.unawaited(node))
            return (("do", line(node), built),)
        return None

    def _expression(self, node: Tree) -> Block:
        inner = values.bare(parts(node)[0])
        if inner.type in ("assignment_expression", "augmented_assignment_expression"):
            left, given = values.assigned(inner)
            if left.type not in ("member_expression", "subscript_expression"):
                self.changed.update(_bound(left))
            return assignment(left, given)
        call = values.bare(parts(inner)[0]) if inner.type == "await_expression" else inner
        called = call.child_by_field_name("function") if call.type == "call_expression" else None
        method = called.child_by_field_name("property") if called else None
        if method and call is inner and (found := self._of_method(inner, called)):
            return found
        lowered = values.unawaited(inner)
        if method and _UPDATES.fullmatch(text(method)):
            lowered = ("list", (("bind", values.UNUSED, ("const", True)), lowered, ("bind", values.UNUSED, NONE)))
        return (("do", line(node), lowered),) if inner.type != "string" else ()

    def _if(self, node: Tree) -> Block:
        test = values.unawaited(node.child_by_field_name("condition"))
        return (("if", line(node), test, self._inner(node, "consequence"), self._inner(node, "alternative")),)

    def _for_in(self, node: Tree) -> Block:
        left, given, item = node.child_by_field_name("left"), field(node, "right"), ("name", "%item_of_loop")
        self.own.update(_bound(left))
        items = intrinsic("keys", node, given) if node.child_by_field_name("operator").type == "in" else given
        return (("for", line(node), item, items, (*assignment(left, item), *self._inner(node, "body")), ()),)

    def _for(self, node: Tree) -> Block:
        """Its counter is unknown from the start, since one round stands for all."""
        start = node.child_by_field_name("initializer")
        self.own |= (counters := _declared([start] if start else []))
        unknown = (_set(line(node), name, ("opaque", ())) for name in sorted(counters))
        return (*unknown, ("while", line(node), ("opaque", ()), self._inner(node, "body")))

    def _while(self, node: Tree) -> Block:
        return (("while", line(node), field(node, "condition"), self._inner(node, "body")),)

    def _do(self, node: Tree) -> Block:
        return (("while", line(node), ("const", True), self._inner(node, "body")),)

    def _switch(self, node: Tree) -> Block:
        """A loop of one round, so that `break` leaves it. Each case goes on into the next until one does."""
        subject, cases = ("name", f"%switch{self._depth}"), parts(node.child_by_field_name("body"))
        tests = [("compare", "==", subject, field(each, "value")) for each in cases if each.type == "switch_case"]
        either = functools.partial(functools.reduce, lambda one, other: ("or", one, other))
        block, waiting, left = list[Node](), list[Node](), iter(tests)
        for case in cases:
            waiting.append(next(left) if case.type == "switch_case" else ("not", either([NONE, *tests])))
            if body := self.block([each for each in case.children_by_field_name("body") if not each.is_extra]):
                block.append(("if", line(case), either(waiting), body, ()))
                waiting = [] if body[-1][0] in ("break", "return", "raise") else waiting
        return (
            _set(line(node), subject[1], field(node, "value")),
            ("while", line(node), ("const", True), tuple(block)),
        )

    def _try(self, node: Tree) -> Block:
        handlers: Block = ()
        if clause := node.child_by_field_name("handler"):
            name, error = clause.child_by_field_name("parameter"), ("name", "%error")
            caught = intrinsic("caught", clause, error)
            handlers = (
                (
                    (),
                    error,
                    (
                        *(assignment(name, caught) if name else [("do", line(clause), caught)]),
                        *self._inner(clause, "body"),
                    ),
                ),
            )
        return (("try", line(node), self._inner(node, "body"), handlers, (), self._inner(node, "finalizer")),)

    def _return(self, node: Tree) -> Block:
        return (("return", line(node), (*values.values(node), NONE)[0]),)

    def _throw(self, node: Tree) -> Block:
        return (("raise", line(node), values.values(node)[0]),)

    def _break(self, node: Tree) -> Block:
        return (("break", line(node)),)

    def _continue(self, node: Tree) -> Block:
        return (("continue", line(node)),)

    def _enum_declaration(self, node: Tree) -> Block:
        members = parts(node.child_by_field_name("body"))
        pairs = tuple(
            (
                ("const", key(each.child_by_field_name("name") or each)),
                field(each, "value") if each.child_count else ("const", at),
            )
            for at, each in enumerate(members)
        )
        return (_set(line(node), text(node.child_by_field_name("name")), ("dict", pairs)),)

    def _import(self, node: Tree) -> Block:
        clause, at = parts(node)[0], line(node)
        source = key(node.child_by_field_name("source") or clause.child_by_field_name("source"))
        if clause.type == "string":
            return (("do", at, ("call", ("name", "require"), (("const", source),), (), at)),)
        found = list[Node]()
        for each in parts(clause):
            if each.type == "named_imports":
                found += (("import", at, source, *_renaming(one)) for one in parts(each))
            elif each.type != "string":
                member = "default" if each.type == "identifier" and clause.type == "import_clause" else "%all"
                found.append(("import", at, source, member, text((*parts(each), each)[0])))
        return tuple(found)

    def _export(self, node: Tree) -> Block:
        at, source, declared = line(node), node.child_by_field_name("source"), node.child_by_field_name("declaration")
        listed = [_renaming(one) for each in parts(node) if each.type == "export_clause" for one in parts(each)]
        listed += [("%all", key(parts(each)[0])) for each in parts(node) if each.type == "namespace_export"]
        if source:
            exported = [(old, f"export {new}") for old, new in listed] or [("*", "")] * syntax.has(node, "*")
            return tuple(("import", at, key(source), *each) for each in exported)
        block: Block = ()
        if declared:
            own, block = declared.child_by_field_name("name"), self.statement(declared)
            self.own |= (names := {text(own)} if own else _declared([declared]))
            listed = [(name, "default" if syntax.has(node, "default") else name) for name in sorted(names) if block]
        elif given := node.child_by_field_name("value"):
            block = (
                _set(
                    at,
                    "export default",
                    _deferred(given, "default") if self._is_top else values.named(given, "default"),
                ),
            )
        elif syntax.has(node, "="):
            block = (_set(at, values.EXPORTS[1], value(parts(node)[0])),)
        return (*block, *(_set(at, f"export {new}", ("lazy", ("name", old))) for old, new in listed))


def _renaming(specifier: Tree) -> tuple[str, str]:
    name = key(specifier.child_by_field_name("name"))
    return name, key(alias) if (alias := specifier.child_by_field_name("alias")) else name


def _function(node: Tree) -> Block:
    listed, start = values.parameters(node), list[Node]()
    for name, _, pattern, declared in listed:
        default = declared.child_by_field_name("value")
        if default or pattern.type != "identifier":
            start += assignment(pattern, values.defaulted(("name", name), default))
        if syntax.has(declared, "accessibility_modifier", "readonly"):
            start.append(("assign", line(declared), (("attr", THIS, name),), ("name", name), None))
    body, lowering = (
        node.child_by_field_name("body"),
        _Statements({name for each in listed for name in _bound(each[2])}),
    )
    block = lowering.block(parts(body)) if body.type == "statement_block" else (("return", line(body), value(body)),)
    outer = tuple(sorted(lowering.changed - lowering.own))
    return (*[("outer", line(node), outer)] * bool(outer), *start, *block)


def _decorators(node: Tree) -> Block:
    return tuple(value(parts(each)[0]) for each in node.children if each.type == "decorator")


def _type(declared: Tree) -> Node:
    """The class that an annotation names, or else its text."""
    annotation = declared.child_by_field_name("type")
    words = re.findall(r"[\w$.]+", text(annotation)) if annotation else []
    if not words or words[0].islower():
        return ("const", "".join(words[:1]))
    first, *rest = words[0].split(".")
    found: tuple[object, ...] = ("name", first)
    for name in rest:
        found = ("attr", found, name)
    return found


def _member(node: Tree, decorators: Block) -> Iterator[Node]:
    at, name = line(node), key(node.child_by_field_name("name"))
    name, is_static = "__init__" if name == "constructor" else name, syntax.has(node, "static")
    if decorators:
        yield _set(at, f"@{name}", ("lazy", ("list", decorators)))
    if node.type == "public_field_definition":
        is_array = bool(_ARRAY.search(text(annotation))) if (annotation := node.child_by_field_name("type")) else False
        yield _set(at, f":{name}", ("lazy", ("list", (_type(node), ("const", is_array)))))
        if is_static and (given := node.child_by_field_name("value")):
            yield _set(at, name, ("lazy", values.named(given, name)))
    elif not syntax.has(node, "set"):
        made, kind = (
            values.function(node, name, is_method=True),
            "property" if syntax.has(node, "get") else "classmethod",
        )
        yield _set(at, name, intrinsic(kind, node, made) if is_static or kind == "property" else made)
        if decorators or name == "__init__":
            each = tuple(("list", (_type(one[3]), *_decorators(one[3]))) for one in values.parameters(node))
            yield _set(at, f"({name}", ("lazy", ("list", each)))


def _class(node: Tree) -> Block:
    own = (*(_decorators(node.parent) if node.parent.type == "export_statement" else ()), *_decorators(node))
    block, waiting = [_set(line(node), "@", ("lazy", ("list", own)))], list[Node]()
    for each in parts(node.child_by_field_name("body")):
        if each.type == "decorator":
            waiting.append(value(parts(each)[0]))
        elif each.type in ("method_definition", "public_field_definition"):
            block += _member(each, (*waiting, *_decorators(each)))
            waiting = []
    fields = ("function", "constructor", (("this", 0, None, None),), None, syntax.span(node, syntax.FIELDS), line(node))
    return (*block, *[_set(line(node), "%fields", fields)] * any(_fields(node)))


def _fields(node: Tree) -> Iterator[Tree]:
    found = (each for each in parts(node.child_by_field_name("body")) if each.type == "public_field_definition")
    return (each for each in found if each.child_by_field_name("value") and not syntax.has(each, "static"))


def _initialised(node: Tree) -> Block:
    named = ((key(each.child_by_field_name("name")), each) for each in _fields(node))
    return tuple(
        ("assign", line(each), (("attr", THIS, name),), values.named(each.child_by_field_name("value"), name), None)
        for name, each in named
    )


def parser(path: str) -> Callable[[bytes], Callable[[Span], Block]]:
    def parse(data: bytes) -> Callable[[Span], Block]:
        def lower(span: Span) -> Block:
            root, tag = syntax.tree(data, not path.endswith("ts")), span[2][:1]
            if span == WHOLE:
                # Where routers are put together, the order of a module's statements counts.
                return _Statements(set(), is_lazy=not _SETS_UP.search(data)).block(parts(root))
            node = root.named_descendant_for_byte_range(*span[:2])
            if tag == syntax.EXPRESSION:
                return (("return", line(node), value(node)),)
            while node.type not in (CLASSES if tag in (syntax.CLASS, syntax.FIELDS) else FUNCTIONS):
                node = node.parent
            return (
                _class(node) if tag == syntax.CLASS else _initialised(node) if tag == syntax.FIELDS else _function(node)
            )

        return lower

    return parse
