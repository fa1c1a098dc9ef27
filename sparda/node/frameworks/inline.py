"""Server actions that are declared by a directive in a function, and what they close over."""

import collections
import re
from collections.abc import Iterator
from typing import NamedTuple

from sparda.logic import FALSE
from sparda.node import syntax, values
from sparda.node.syntax import Tree, line, parts, text
from sparda.resolver import statements, terms
from sparda.resolver.machine import Frame, Machine
from sparda.resolver.program import Function, Module, Scope
from sparda.resolver.terms import UNKNOWN, Term
from sparda.summary import Node

DIRECTIVE = re.compile(rb"""\{(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*["'](use server)["']""")
_NAMING = ("variable_declarator", "pair", "jsx_attribute")


class Maker(NamedTuple):
    """A function around an action."""

    node: Node
    lines: frozenset[int]  # those of its statements that hold or mention the action


class Action(NamedTuple):
    name: str
    node: Node
    makers: list[Maker]  # the outermost first


def _name(function: Tree) -> str:
    if own := function.child_by_field_name("name"):
        return syntax.key(own)
    at = function.parent
    while at and at.type not in (*_NAMING, "statement_block"):
        at = at.parent
    name = syntax.key(parts(at)[0]) if at and at.type in _NAMING else ""
    return name if re.fullmatch(r"[\w$]+", name) else "action"


def _makers(action: Tree, name: str) -> Iterator[Maker]:
    at, mention = action, re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    while at := at.parent:
        if at.type in values.FUNCTIONS:
            using = (
                each
                for each in parts(at.child_by_field_name("body"))
                if each.start_byte <= action.start_byte < each.end_byte or mention.search(text(each))
            )
            lines = (range(line(each), int(each.end_point[0]) + 2) for each in using)
            yield Maker(values.function(at), frozenset(one for each in lines for one in each))


def actions(data: bytes, path: str) -> Iterator[Action]:
    """Those of one name are numbered from the second on."""
    root, counts = syntax.tree(data, not path.endswith("ts")), collections.Counter[str]()
    for match in re.finditer(b"use server", root.text):
        start = root.start_byte + match.start()
        string = root.named_descendant_for_byte_range(start, start + 1).parent
        statement = string.parent if string and string.type == "string" and len(string.text) == 12 else None
        body = statement.parent if statement and statement.type == "expression_statement" else None
        if body and body.type == "statement_block" and (function := body.parent).type in values.FUNCTIONS:
            counts[name := _name(function)] += 1
            own = name + str(counts[name]) * (counts[name] > 1)
            yield Action(own, values.function(function, own), list(_makers(function, name))[::-1])


def _rendered(m: Machine, maker: Maker, around: Scope, given: Term) -> Scope:
    """Its names, on the paths that hand the action out. Its checks and effects are not the action's."""
    function, module = Function(maker.node, around, None), around.module
    outer, path, heap = m.frame, m.path, m.heap
    scope = Scope(module, around, {each[0]: given for each in function.parameters})
    frame = m.frame = Frame(scope, function)
    outer.reads.add(frame)
    try:
        for statement in module.summary.body(function.body) if module.summary else ():
            earlier = len(frame.returns)
            statements.run(m, (statement,))
            if m.path and statement[1] not in maker.lines:
                del frame.returns[earlier:]
        m.join([*frame.returns, *[m.exit()] * (m.path != FALSE)])
        scope.names = {name: m.narrowed(value) for name, value in scope.names.items()}
    finally:
        m.frame, m.path, m.heap = outer, path, heap
    return scope


def closure(m: Machine, module: Module, action: Action) -> Term:
    """Next.js encrypts what an action closes over, so that is what the component found. A page's props are input."""
    is_page = re.search(r"(?:^|/)(?:page|layout)\.\w+$", module.path)
    scope = module.scope
    for maker in action.makers:
        props = terms.make("op", "the page's props", adds=terms.INPUT)
        scope = _rendered(m, maker, scope, props if is_page and scope is module.scope else UNKNOWN)
    return terms.make("function", Function(action.node, scope, None))
