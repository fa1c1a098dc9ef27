"""Lowers expressions. What the summary form lacks is a call of an intrinsic, whose name begins with `%`."""

import itertools
import re
from collections.abc import Callable
from contextlib import suppress

from sparda.node import syntax
from sparda.node.syntax import Tree, key, line, parts, text
from sparda.summary import ASYNC, Block, Node

NONE: Node = ("const", None)
THIS: Node = ("name", "this")
EXPORTS: Node = ("name", "%exports")
FUNCTIONS = ("arrow_function", "function_expression", "generator_function", "method_definition")
FUNCTIONS += ("function_declaration", "generator_function_declaration")  # type: ignore[assignment]
CLASSES = ("class", "class_declaration", "abstract_class_declaration")
_CONSTANTS = {"true": ("const", True), "false": ("const", False), "null": NONE, "undefined": NONE, "this": THIS}
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression")
_HELD = ("await_expression", "member_expression", "subscript_expression")  # may give an array, which is always true
_RELATIONS = {"===": "==", "!==": "!=", **{each: each for each in ("==", "!=", "<", "<=", ">", ">=")}}
_MAX_LOOK_BACK = 60
_READS = re.compile(rb"\w|\??\.(?!then|catch|finally)")  # after a name: more of a longer one, or a field
_RUNS = re.compile(r"\)\s*\.(?:getOne|getCount|getExists|executeTakeFirst)$|\.find\w*\(.*\)\s*\.exec$", re.S)
_RUNS_NOW = re.compile(
    rb"await\b|\.(?:then|catch)\(|^\(\s*(?:async|function|\(?\w*\)?\s*=>)"
)  # no mere list of queries
_ALL: Node = ("attr", ("name", "Promise"), "all")
UNUSED: Node = ("name", "%unused")  # true while a write runs whose row nothing takes
MUTATORS = ("push", "unshift", "add", "set", "delete")


def intrinsic(name: str, node: Tree, *arguments: Node) -> Node:
    return ("call", ("name", f"%{name}"), arguments, (), line(node))


def bare(node: Tree) -> Tree:
    while node.type in _WRAPPERS or node.type in ("type_assertion", "instantiation_expression"):
        node = parts(node)[-(node.type == "type_assertion")]
    return node


def value(node: Tree) -> Node:
    kind = node.type
    if kind == "identifier":
        return EXPORTS if (name := text(node)) == "exports" else ("name", name)
    if lower := _VALUES.get(kind):
        return lower(node)
    return _CONSTANTS.get(kind) or ("opaque", () if kind.startswith("jsx") else values(node))


def values(node: Tree) -> Block:
    return tuple([value(child) for child in node.named_children if not child.is_extra])


def field(node: Tree, name: str) -> Node:
    child = node.child_by_field_name(name)
    return value(child) if child else NONE


def _made_by(name: Tree) -> Node | None:
    """The function whose call, with no `await`, a nearby constant of this name holds. True for a query's promise."""
    at = name
    for _ in range(_MAX_LOOK_BACK):
        if not (at := at.prev_named_sibling or at.parent) or at.type in FUNCTIONS:
            break
        for each in parts(at) if at.type == "lexical_declaration" else ():
            if each.type == "variable_declarator" and each.child_by_field_name("name").text == name.text:
                given = each.child_by_field_name("value")
                while given and (given := bare(given)).type == "binary_expression" and syntax.has(given, "||"):
                    given = given.child_by_field_name("right")
                called = given and given.type == "call_expression" and given.child_by_field_name("function")
                if called and _RUNS.search(text(called)) and syntax.has(at, "const"):
                    return ("const", True)
                is_plain = called and syntax.has(at, "const") and re.fullmatch(r"[\w$.]+", text(called))
                return value(called) if is_plain else None
    return None


def unawaited(node: Tree) -> Node:
    """As a statement or a test, where the promise of an async function stops nothing and is always true."""
    inner = bare(node)
    if inner.type == "unary_expression" and inner.children[0].type == "!":
        return ("not", unawaited(inner.child_by_field_name("argument")))
    if inner.type == "binary_expression" and (name := inner.child_by_field_name("operator").type) in ("&&", "||"):
        return (
            "and" if name == "&&" else "or",
            *(unawaited(inner.child_by_field_name(each)) for each in ("left", "right")),
        )
    lowered = value(inner)
    if inner.type == "identifier":
        return intrinsic("tested", inner, lowered, *filter(None, [_made_by(inner)]))
    if inner.type in _HELD and inner.parent.type != "expression_statement":
        return intrinsic("tested", inner, lowered)
    return _call_through("unawaited", inner, lowered)


def _call_through(name: str, node: Tree, lowered: Node) -> Node:
    if lowered[0] != "call" or lowered[1][-1] in MUTATORS or (lowered[1][0] == "name" and lowered[1][1][0] == "%"):
        return lowered
    return intrinsic(name, node, lowered[1], *lowered[2])


def declared(declarator: Tree, name: Tree, given: Tree) -> Node:
    """The result of a call is never awaited if the code that follows only reads its fields."""
    lowered, block = named(given, text(name)), declarator.parent.parent
    if given.type != "call_expression" or block.type != "statement_block" or not syntax.has(declarator.parent, "const"):
        return lowered
    if name.type == "identifier":
        pieces = block.text[declarator.end_byte - block.start_byte :].split(name.text)
        for before, after in itertools.pairwise(pieces):
            if not (before[-1:].isalnum() or before[-1:] == b"." != before[-2:-1] or _READS.match(after)):
                return lowered
    return _call_through("kept", given, lowered)


def _operand(node: Tree) -> Node:
    """Where only its truth counts."""
    return unawaited(node) if bare(node).type in ("call_expression", "identifier", *_HELD) else value(node)


def _parameters(node: Tree) -> list[Tree]:
    listed = node.child_by_field_name("parameters")
    found = [each for each in parts(listed) if each.type.endswith("_parameter")] if listed else []
    return [each for each in found if each.child_by_field_name("pattern").type != "this"]


def parameters(node: Tree) -> list[tuple[str, int, Tree, Tree]]:
    """Each one's name, stars, pattern and declaration. A pattern gets a name by its position."""
    if single := node.child_by_field_name("parameter"):
        return [(text(single), 0, single, single)]
    found = []
    for position, declared in enumerate(_parameters(node)):
        pattern = declared.child_by_field_name("pattern")
        stars = int(pattern.type == "rest_pattern")
        pattern = parts(pattern)[0] if stars else pattern
        found.append((text(pattern) if pattern.type == "identifier" else f"%{position}", stars, pattern, declared))
    return found


def function(node: Tree, name: str = "", is_method: bool = False) -> Node:
    """A method gets `this` first. Another function gets it by name, from whoever has one to give."""
    listed: list[Node] = [(each[0], each[1], None, NONE) for each in parameters(node)]
    if is_method:
        listed.insert(0, ("this", 0, None, None))
    elif node.type != "arrow_function" and b"this" in node.text:
        listed += [("%more", 1, None, None), ("this", 0, None, None)]
    own = node.child_by_field_name("name")
    tag = ASYNC if syntax.has(node, "async") else syntax.FUNCTION
    return (
        "function",
        name or (key(own) if own else "function"),
        tuple(listed),
        None,
        syntax.span(node, tag),
        line(node),
    )


def cls(node: Tree, name: str = "") -> Node:
    clauses = [each for child in node.children if child.type == "class_heritage" for each in parts(child)]
    bases = tuple(field(each, "value") for each in clauses if each.type == "extends_clause")
    own = node.child_by_field_name("name")
    return ("class", text(own) if own else name or "class", bases, (), syntax.span(node, syntax.CLASS), line(node))


def named(node: Tree, name: str) -> Node:
    inner = bare(node)
    return (
        function(inner, name) if inner.type in FUNCTIONS else cls(inner, name) if inner.type in CLASSES else value(node)
    )


def _member(node: Tree) -> Node:
    owner, name = field(node, "object"), text(node.child_by_field_name("property"))
    return EXPORTS if (owner, name) == (("name", "module"), "exports") else ("attr", owner, name)


def _subscript(node: Tree) -> Node:
    owner, index = field(node, "object"), field(node, "index")
    return (
        ("attr", owner, index[1])
        if index[0] == "const" and type(index[1]) is str
        else intrinsic("item", node, owner, index)
    )


def _template(node: Tree) -> Block:
    return tuple(
        value(parts(each)[0]) if each.type == "template_substitution" else ("const", syntax.unescaped(text(each)))
        for each in parts(node)
    )


def _caught(node: Tree, attempt: Node, handler: Node) -> Node:
    result, error, at = ("name", f"%caught{node.end_byte - node.start_byte}"), ("name", "%error"), line(node)
    first = ("assign", at, (result,), intrinsic("await", node, attempt), None)
    second = ("assign", at, (result,), ("call", handler, (intrinsic("caught", node, error),), (), at), None)
    return ("block", (("try", at, (first,), (((), error, (second,)),), (), ()),), result)


def _together(node: Tree, items: Block) -> Node:
    start, now = ("name", f"%start{node.end_byte - node.start_byte}"), intrinsic("moment", node)
    later = (each if each[0] == "splat" else intrinsic("beside", node, start, now, each) for each in items[1:])
    return (
        "block",
        (("assign", line(node), (start,), now, None),),
        ("call", _ALL, (("list", (items[0], *later)),), (), line(node)),
    )


def _listed_from(queries: Tree) -> int:
    """The line from which they are made: that of a nearby name's declaration, unless something is awaited since."""
    at = queries
    for _ in range(_MAX_LOOK_BACK if queries.type == "identifier" else 0):
        earlier = at.prev_named_sibling
        if not (at := earlier or at.parent) or at.type in FUNCTIONS or (earlier and _RUNS_NOW.search(at.text)):
            break
        if at.type == "lexical_declaration" and parts(at)[0].child_by_field_name("name").text == queries.text:
            return line(at)
    return line(queries)


def _call(node: Tree) -> Node:
    called, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if given.type == "template_string":
        return ("call", value(called), (("list", (("const", "`"), *_template(given))),), (), line(node))
    arguments = values(given)
    if called.type in ("import", "super"):
        return intrinsic(
            "import" if called.type == "import" else "construct", node, *[THIS] * (called.type == "super"), *arguments
        )
    if called.type == "await_expression":  # the grammar binds it too tightly before type arguments
        return intrinsic("await", node, ("call", value(parts(called)[0]), arguments, (), line(node)))
    callee = value(called)
    if callee == _ALL and arguments and arguments[0][0] == "list" and len(arguments[0][1]) > 1:
        return _together(node, arguments[0][1])
    if callee[0] == "attr" and callee[2] == "$transaction" and arguments and not _RUNS_NOW.search(given.text):
        lines = ("const", _listed_from(parts(given)[0])), ("const", int(given.end_point[0]) + 1)
        arguments = (intrinsic("batched", node, *lines, arguments[0]), *arguments[1:])
    if callee[0] == "attr" and callee[2] in ("then", "catch", "finally") and arguments:
        if callee[2] == "catch":
            return _caught(node, callee[1], arguments[0])
        followed = intrinsic(callee[2], node, callee[1], arguments[0])
        return _caught(node, followed, arguments[1]) if len(arguments) > 1 else followed
    return ("call", callee, arguments, (), line(given))


def _object(node: Tree) -> Node:
    groups, pairs = list[Node](), list[Node]()
    for each in parts(node):
        name = each.child_by_field_name("key") or each.child_by_field_name("name") or each
        own = value(parts(name)[0]) if name.type == "computed_property_name" else ("const", key(name))
        if each.type == "spread_element":
            groups, pairs = [*groups, ("dict", tuple(pairs)), value(parts(each)[0])], []
        elif each.type == "pair":
            pairs.append((own, named(each.child_by_field_name("value"), str(own[1]) if own[0] == "const" else "")))
        else:
            pairs.append((own, function(each) if each.type == "method_definition" else ("name", own[1])))
    last = ("dict", tuple(pairs))
    return intrinsic("merge", node, *groups, last) if groups else last


def combined(node: Tree, name: str, left: Node, right: Node) -> Node:
    if name in _RELATIONS:
        return ("compare", _RELATIONS[name], left, right)
    if name in ("||", "??") and right in (("const", ""), ("const", 0)):
        return intrinsic("or_blank", node, left, right, ("const", name))
    if name == "??" and right[0] == "const" and right[1] is True:
        return intrinsic("or_true", node, left)
    if name in ("&&", "||"):
        return ("and" if name == "&&" else "or", left, right)
    if name == "??":
        held = ("name", "%left")
        return ("pick", ("compare", "==", ("bind", held, left), NONE), right, held)
    return intrinsic(name, node, left, right) if name in ("in", "instanceof") else ("op", name, left, right)


def _unary(node: Tree) -> Node:
    name, operand = node.children[0].type, node.child_by_field_name("argument")
    if name == "delete":
        return ("block", assignment(operand, NONE), NONE)
    inner = unawaited(operand) if name == "!" else _operand(operand) if name == "void" else value(operand)
    if name == "-" and inner[0] == "const" and type(inner[1]) is int:
        return ("const", -inner[1])
    simple = {"!": ("not", inner), "+": inner, "typeof": intrinsic("typeof", node, inner)}
    return simple.get(name) or ("opaque", (inner,))


def _binary(node: Tree) -> Node:
    name, left = node.child_by_field_name("operator").type, node.child_by_field_name("left")
    return combined(node, name, _operand(left) if name == "&&" else value(left), field(node, "right"))


def _number(node: Tree) -> Node:
    with suppress(ValueError):
        return ("const", int(text(node).removesuffix("n"), 0))
    return ("const", text(node))


def target(node: Node) -> Node:
    """As an item, a field of a plain object is changed in the variable that holds the object."""
    if node[0] == "call" and node[1] == ("name", "%item"):
        return ("item", target(node[2][0]), node[2][1])
    return ("item", target(node[1]), ("const", node[2])) if node[0] == "attr" else node


def defaulted(given: Node, default: Tree) -> Node:
    return combined(default, "??", given, value(default)) if default else given


def assignment(pattern: Tree, given: Node, depth: int = 0) -> Block:
    pattern, at = bare(pattern), line(pattern)
    if pattern.type in ("assignment_pattern", "object_assignment_pattern"):
        left, right = (pattern.child_by_field_name(each) for each in ("left", "right"))
        return assignment(left, defaulted(given, right), depth)
    if pattern.type not in ("object_pattern", "array_pattern"):
        place = ("name", text(pattern)) if pattern.type.startswith("shorthand") else target(value(pattern))
        return (("assign", at, (place,), given, None),)
    whole = given if given[0] == "name" and given[1][0] == "%" else ("name", f"%whole{depth}")
    block, taken, position = [("assign", at, (whole,), given, None)] * (whole != given), list[Node](), 0
    for each in pattern.children:
        position += each.type == ","
        if not each.is_named or each.is_extra:
            continue
        if each.type == "rest_pattern":
            block += assignment(parts(each)[0], intrinsic("rest", each, whole, *taken), depth + 1)
            continue
        name = each.child_by_field_name("key") or each.child_by_field_name("left") or each
        if pattern.type == "array_pattern" or name.type == "computed_property_name":
            taken.append(("const", position) if pattern.type == "array_pattern" else value(parts(name)[0]))
            part = intrinsic("item", each, whole, taken[-1])
        else:
            taken.append(("const", key(name)))
            part = ("attr", whole, key(name))
        block += assignment(each.child_by_field_name("value") or each, part, depth + 1)
    return tuple(block)


def assigned(node: Tree) -> tuple[Tree, Node]:
    left, right = (node.child_by_field_name(each) for each in ("left", "right"))
    if node.type == "assignment_expression":
        return left, named(right, text(left).rpartition(".")[2])
    return left, combined(node, node.child_by_field_name("operator").type[:-1], value(left), value(right))


def _assignment(node: Tree) -> Node:
    (left, given), held = assigned(node), ("name", "%assigned")
    return ("block", (("assign", line(node), (held,), given, None), *assignment(left, held)), held)


def _update(node: Tree) -> Node:
    operand = node.child_by_field_name("argument")
    return ("block", assignment(operand, ("opaque", (value(operand),))), value(operand))


def _new(node: Tree) -> Node:
    given = node.child_by_field_name("arguments")
    return intrinsic("new", node, field(node, "constructor"), *(values(given) if given else ()))


_VALUES: dict[str, Callable[[Tree], Node]] = {
    **dict.fromkeys((*_WRAPPERS, "type_assertion", "instantiation_expression"), lambda node: value(bare(node))),
    **dict.fromkeys(FUNCTIONS, function),
    "class": cls,
    "member_expression": _member,
    "subscript_expression": _subscript,
    "call_expression": _call,
    "new_expression": _new,
    "object": _object,
    "array": lambda node: ("list", values(node)),
    "spread_element": lambda node: ("splat", value(parts(node)[0])),
    "string": lambda node: ("const", key(node)),
    "template_string": lambda node: ("text", _template(node)),
    "number": _number,
    "regex": lambda node: intrinsic("regex", node, ("const", text(node))),
    "super": lambda node: intrinsic("super", node, THIS),
    "await_expression": lambda node: intrinsic("await", node, value(parts(node)[0])),
    "yield_expression": lambda node: ("yield", (*values(node), NONE)[0]),
    "unary_expression": _unary,
    "update_expression": _update,
    "binary_expression": _binary,
    "ternary_expression": lambda node: (
        "pick",
        _operand(node.child_by_field_name("condition")),
        *(field(node, each) for each in ("consequence", "alternative")),
    ),
    "assignment_expression": _assignment,
    "augmented_assignment_expression": _assignment,
    "sequence_expression": lambda node: (
        "block",
        tuple(("do", line(node), each) for each in values(node)[:-1]),
        values(node)[-1],
    ),
}
