"""Lowers Python to the summary form. tree-sitter parses it, so the result doesn't depend on this Python's version."""

import ast
import functools
import hashlib
import io
import tokenize
import warnings
from collections.abc import Callable
from typing import Any

from sparda.summary import ASYNC, WHOLE, Block, Node, Span, Unreadable
from sparda.trees import Kept

Tree = Any  # a node of tree-sitter's
_NONE: Node = ("const", None)
_CONSTANTS = {"true": ("const", True), "false": ("const", False), "none": _NONE, "ellipsis": ("const", ...)}
_LISTS = "list tuple set expression_list pattern_list tuple_pattern list_pattern".split()
_COMPREHENSIONS = "list_comprehension set_comprehension dictionary_comprehension generator_expression".split()
_SPLATS = ("list_splat", "list_splat_pattern", "splat_type")
_WRAPPERS = ("parenthesized_expression", "type", "as_pattern_target")
_kept = Kept(2 << 20)  # set-up reads all files before a request needs their bodies


@functools.cache
def language() -> Any:
    import tree_sitter
    import tree_sitter_python

    return tree_sitter.Language(tree_sitter_python.language())


def _tree(text: bytes, span: Span = WHOLE) -> Tree:
    from tree_sitter import Parser, Range

    points = [(text.count(b"\n", 0, at), at - text.rfind(b"\n", 0, at) - 1) for at in span[:2] if span != WHOLE]
    ranges = [Range(points[0], points[1], *span[:2])] if points else None
    return Parser(language(), included_ranges=ranges).parse(text).root_node


def _text(data: bytes) -> bytes:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().encode()
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(f"it isn't text in its declared encoding ({error})") from None


def _whole(text: bytes) -> Tree:
    root = _tree(text)
    if root.has_error:
        while inner := next((child for child in root.children if child.has_error), None):
            root = inner
        raise Unreadable(f"it doesn't parse at line {_line(root)}")
    return root


def check(data: bytes) -> None:
    _whole(_text(data))


def parse(data: bytes) -> Callable[[Span], Block]:
    """A body whose file's tree is gone is parsed anew from its own span."""
    text = _text(data)

    def lower(span: Span) -> Block:
        if span == WHOLE:
            return _block(_kept.add(text, _whole(text)))
        if not (root := _kept.get(text)) and (root := _tree(text, span)).has_error:
            root = _whole(text)  # a lambda over several lines needs the brackets around it
        node = root.descendant_for_byte_range(*span[:2])
        while node.type not in ("function_definition", "class_definition", "lambda"):
            node = node.parent
        body = node.child_by_field_name("body")
        return (("return", _line(body), _value(body)),) if node.type == "lambda" else _block(body)

    return lower


def _line(node: Tree) -> int:
    return int(node.start_point[0]) + 1


def _span(node: Tree) -> Span:
    tag = ASYNC if (text := node.text).startswith(b"async") else b"-"
    return node.start_byte, node.end_byte, tag + hashlib.blake2b(text, digest_size=11).digest()


def _parts(node: Tree) -> list[Tree]:
    return [child for child in node.named_children if not child.is_extra]


def _name(node: Tree) -> str:
    return str(node.text, "utf-8")


def _field(node: Tree, name: str) -> Any:
    child = node.child_by_field_name(name)
    return child and _value(child)


def _value(node: Tree) -> Node:
    kind = node.type
    if kind == "identifier":
        return ("name", node.text.decode())
    if lower := _VALUES.get(kind):
        return lower(node)
    return _CONSTANTS.get(kind) or ("opaque", _values(node))


def _values(node: Tree) -> Block:
    return tuple([_value(child) for child in node.named_children if not child.is_extra])


def _one(items: Block) -> Node:
    return items[0] if len(items) == 1 else ("list", items)


def _literal(text: str) -> Any:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.literal_eval(text)
        except (SyntaxError, ValueError):
            return text


def _number(node: Tree) -> Node:
    """One that JSON can't hold stays text."""
    value = _literal(_name(node))
    return ("const", value if type(value) in (int, float) and abs(value) < 2**53 else _name(node))


def _string(node: Tree) -> Node:
    start, *parts, end = node.children
    prefix, pieces = _name(start).lower(), []
    for part in parts:
        if part.type == "interpolation":
            pieces.append(_field(part, "expression"))
            continue
        text = _name(part)
        if "\\" in text and "r" not in prefix:
            text = str(_literal(f"{_name(end)}{text}{_name(end)}")).encode(errors="backslashreplace").decode()
        pieces.append(("const", text.replace("{{", "{").replace("}}", "}") if "f" in prefix else text))
    if all(piece[0] == "const" for piece in pieces):
        return ("const", "".join(str(piece[1]) for piece in pieces))
    return ("text", tuple(pieces))


def _call(node: Tree) -> Node:
    given = node.child_by_field_name("arguments")
    arguments: list[Node] = []
    keywords: list[Node] = []
    for part in [given] if given.type == "generator_expression" else _parts(given):
        _argument(part, arguments, keywords)
    called = _field(node, "function")
    found = ("call", called, tuple(arguments), tuple(keywords), _line(node))
    is_a_get = called[-1] == "get" and len(arguments) == 1
    return _of_the_path(node, called[1], arguments[0], found) if is_a_get else found


def _of_the_path(node: Tree, owner: Node, key: Node, lookup: Node) -> Node:
    """A guard that reads one of a path's parameters then serves all routes with that one, whatever others they have."""
    if owner[0] != "attr" or owner[2] != "path_params" or owner[1][0] != "name" or key[0] != "const":
        return lookup
    is_own, own = (("call", ("name", name), (owner[1], key), (), _line(node)) for name in ("%is_request", "%parameter"))
    return ("pick", is_own, own, lookup)


def _argument(part: Tree, arguments: list[Node], keywords: list[Node]) -> None:
    if part.type == "keyword_argument":
        keywords.append((_name(part.child(0)), _field(part, "value")))
    elif part.type == "dictionary_splat":
        keywords.append((None, _values(part)[0]))
    else:
        arguments.append(_value(part))


def _subscript(node: Tree) -> Node:
    owner, *keys = _values(node)
    return _of_the_path(node, owner, key := _one(tuple(keys)), ("item", owner, key))


def _comparison(node: Tree) -> Node:
    operands = _values(node)
    tests: list[Node] = [
        ("compare", operator.type, operands[index], operands[index + 1])
        for index, operator in enumerate(node.children_by_field_name("operators"))
    ]
    return functools.reduce(lambda left, right: ("and", left, right), tests)


def _unary(node: Tree) -> Node:
    operator, operand = node.child(0).type, _field(node, "argument")
    return ("op", operator, _NONE if operator == "~" else ("const", 0), operand)


def _binary(node: Tree) -> Node:
    # A long chain leans left, and recursion would run out of stack on it.
    rights = []
    while node.type == "binary_operator":
        rights.append((node.child_by_field_name("operator").type, _field(node, "right")))
        node = node.child_by_field_name("left")
    value = _value(node)
    for operator, right in reversed(rights):
        value = ("op", operator, value, right)
    return value


def _comprehension(node: Tree) -> Node:
    item, *rest = _parts(node)
    clauses = [
        (None, _values(clause)[0]) if clause.type == "if_clause" else (_field(clause, "left"), _field(clause, "right"))
        for clause in rest
    ]
    each = ("each", _value(item), tuple(clauses))
    return ("call", ("name", "dict"), (each,), (), _line(node)) if item.type == "pair" else each


def _parameter(node: Tree) -> Node:
    name = node if node.type.endswith(("identifier", "pattern")) else node.named_child(0)
    stars = {"list_splat_pattern": 1, "dictionary_splat_pattern": 2}.get(name.type, 0)
    return (_name(name).lstrip("* "), stars, _field(node, "type"), _field(node, "value"))


def _function(node: Tree) -> Node:
    given, name = node.child_by_field_name("parameters"), node.child_by_field_name("name")
    parameters = [_parameter(part) for part in (_parts(given) if given else ()) if not part.type.endswith("separator")]
    returns = _field(node, "return_type")
    return ("function", _name(name) if name else "lambda", tuple(parameters), returns, _span(node), _line(node))


def _class(node: Tree) -> Node:
    given = node.child_by_field_name("superclasses")
    bases: list[Node] = []
    keywords: list[Node] = []
    for part in _parts(given) if given else ():
        _argument(part, bases, keywords)
    name = _name(node.child_by_field_name("name"))
    return ("class", name, tuple(bases), tuple(keywords), _span(node), _line(node))


def _conditional(node: Tree) -> Node:
    then, test, otherwise = _values(node)
    return ("pick", test, then, otherwise)


def _dictionary(node: Tree) -> Node:
    return ("dict", tuple(_values(part) if part.type == "pair" else (None, *_values(part)) for part in _parts(node)))


def _slice(node: Tree) -> Node:
    bounds, index = [_NONE] * 3, 0
    for child in node.children:
        if child.type == ":":
            index += 1
        elif not child.is_extra:
            bounds[index] = _value(child)
    return ("call", ("name", "slice"), tuple(bounds), (), _line(node))


_VALUES: dict[str, Callable[[Tree], Node]] = {
    "attribute": lambda node: ("attr", _field(node, "object"), _name(node.child_by_field_name("attribute"))),
    "member_type": lambda node: ("attr", _values(node)[0], _name(_parts(node)[1])),
    "call": _call,
    "string": _string,
    "concatenated_string": lambda node: ("text", _values(node)),
    "integer": _number,
    "float": _number,
    "subscript": _subscript,
    "generic_type": _subscript,
    "type_parameter": lambda node: _one(_values(node)),
    "union_type": lambda node: ("op", "|", *_values(node)),
    "slice": _slice,
    "comparison_operator": _comparison,
    "boolean_operator": lambda node: (node.child_by_field_name("operator").type, *_values(node)),
    "not_operator": lambda node: ("not", *_values(node)),
    "binary_operator": _binary,
    "unary_operator": _unary,
    "conditional_expression": _conditional,
    "named_expression": lambda node: ("bind", *_values(node)),
    "dictionary": _dictionary,
    "pair": lambda node: ("list", _values(node)),
    "lambda": _function,
    "yield": lambda node: ("yield", _one(_values(node))),
    **dict.fromkeys(_LISTS, lambda node: ("list", _values(node))),
    **dict.fromkeys(_COMPREHENSIONS, _comprehension),
    **dict.fromkeys(_SPLATS, lambda node: ("splat", *_values(node))),
    "await": lambda node: ("await", _one(_values(node))),
    **dict.fromkeys(_WRAPPERS, lambda node: _one(_values(node))),
}


def _block(node: Tree | None) -> Block:
    lowered: list[Node] = []
    for child in node.named_children if node else ():
        if lower := _STATEMENTS.get(child.type):
            lowered += lower(child, _line(child))
    return tuple(lowered)


def _body(node: Tree | None) -> Block:
    return _block(node and next(child for child in node.named_children if child.type == "block"))


def _expression(node: Tree, line: int) -> Block:
    node = node.named_child(0) if node.named_child_count == 1 else node
    if node.type == "augmented_assignment":
        target, operator = _field(node, "left"), node.child_by_field_name("operator").type[:-1]
        return (("change", line, target, operator, _field(node, "right")),)
    if node.type != "assignment":
        return () if node.type == "string" else (("do", line, _value(node)),)
    targets, annotation = [], _field(node, "type")
    while node and node.type == "assignment":
        targets.append(_field(node, "left"))
        node = node.child_by_field_name("right")
    return (("assign", line, tuple(targets), node and _value(node), annotation),)


def _if(node: Tree, line: int) -> Block:
    otherwise: Block = ()
    for arm in reversed([node, *node.children_by_field_name("alternative")]):
        is_last = arm.type == "else_clause"
        otherwise = _body(arm) if is_last else (("if", _line(arm), _field(arm, "condition"), _body(arm), otherwise),)
    return otherwise


def _aliased(node: Tree) -> tuple[Node, Node | None]:
    if node.type == "parenthesized_expression" and len(_parts(node)) == 1:
        node = _parts(node)[0]
    return (_values(node)[0], _field(node, "alias")) if node.type == "as_pattern" else (_value(node), None)


def _try(node: Tree, line: int) -> Block:
    handlers, clauses = [], {child.type: child for child in node.named_children}
    for clause in node.named_children:
        if clause.type == "except_clause":
            caught = [_aliased(part) for part in _parts(clause)[:-1]]
            name = caught[-1][1] if caught else None
            handlers.append((tuple(kind for kind, _ in caught), name, _body(clause)))
    last = (_body(clauses.get("else_clause")), _body(clauses.get("finally_clause")))
    return (("try", line, _body(node), tuple(handlers), *last),)


def _with(node: Tree, line: int) -> Block:
    body = _body(node)
    for item in reversed(_parts(_parts(node)[0])):
        body = (("with", line, *_aliased(item.child_by_field_name("value")), body),)
    return body


def _pattern(node: Tree, subject: Node) -> Node:
    """The test that a `case` makes."""
    parts = _parts(node)
    if node.type in ("case_pattern", "union_pattern") and "-" not in [child.type for child in node.children]:
        tests = [_pattern(part, subject) for part in parts] or [("const", True)]
        return functools.reduce(lambda left, right: ("or", left, right), tests)
    if node.type == "as_pattern":
        return ("pick", ("bind", _value(parts[1]), subject), *[_pattern(parts[0], subject)] * 2)
    if node.type == "dotted_name":
        if len(parts) == 1:
            return ("or", ("bind", _value(parts[0]), subject), ("const", True))
        value = functools.reduce(lambda owner, part: ("attr", owner, _name(part)), parts[1:], _value(parts[0]))
        return ("compare", "==", subject, value)
    if node.type in ("string", "integer", *_CONSTANTS):
        return ("compare", "==", subject, _value(node))
    return ("opaque", (subject, ("const", "".join(_name(node).split()))))


def _match(node: Tree, line: int) -> Block:
    subject = ("name", "the subject")
    otherwise: Block = ()
    for case in reversed(_parts(node.child_by_field_name("body"))):
        patterns = [part for part in _parts(case) if part.type == "case_pattern"]
        test = _pattern(patterns[0] if len(patterns) == 1 else case, subject)
        if guard := case.child_by_field_name("guard"):
            test = ("and", test, _values(guard)[0])
        otherwise = (("if", _line(case), test, _body(case), otherwise),)
    return (
        ("assign", line, (subject,), _one(tuple(map(_value, node.children_by_field_name("subject")))), None),
        *otherwise,
    )


def _import(node: Tree, line: int) -> Block:
    source = node.child_by_field_name("module_name")
    module = source and "".join(_name(source).split())
    lowered: list[Node] = []
    for part in node.children_by_field_name("name"):
        name, alias = map(_name, _parts(part)) if part.type == "aliased_import" else (_name(part), "")
        if module:
            lowered.append(("import", line, module, name, alias or name))
        else:
            first = name.partition(".")[0]
            lowered.append(("import", line, name, None, alias))
            lowered += [] if alias else [("import", line, first, None, first)]
    return tuple(lowered) or (("import", line, module, "*", ""),)


def _define(node: Tree, line: int) -> Block:
    *decorators, node = _parts(node) if node.type == "decorated_definition" else [node]
    value = _function(node) if node.type == "function_definition" else _class(node)
    return (("define", value[5], value[1], value, tuple(_values(each)[0] for each in decorators)),)


def _assert(node: Tree, line: int) -> Block:
    return (("if", line, _values(node)[0], (), (("raise", line, ("name", "AssertionError")),)),)


def _delete(node: Tree, line: int) -> Block:
    (target,) = _values(node)
    items = [item for item in (target[1] if target[0] == "list" else [target]) if item[0] == "item"]
    return tuple(("do", line, ("call", ("attr", item[1], "pop"), (item[2],), (), line)) for item in items)


def _outer(node: Tree, line: int) -> Block:
    return (("outer", line, tuple(map(_name, _parts(node)))),)


_STATEMENTS: dict[str, Callable[[Tree, int], Block]] = {
    "expression_statement": _expression,
    "if_statement": _if,
    "for_statement": lambda node, line: (
        (
            "for",
            line,
            _field(node, "left"),
            _field(node, "right"),
            _body(node),
            _body(node.child_by_field_name("alternative")),
        ),
    ),
    "while_statement": lambda node, line: (("while", line, _field(node, "condition"), _body(node)),),
    "try_statement": _try,
    "with_statement": _with,
    "match_statement": _match,
    "return_statement": lambda node, line: (("return", line, (*_values(node), _NONE)[0]),),
    "raise_statement": lambda node, line: (("raise", line, (*_values(node), None)[0]),),
    "break_statement": lambda node, line: (("break", line),),
    "continue_statement": lambda node, line: (("continue", line),),
    "assert_statement": _assert,
    "delete_statement": _delete,
    "global_statement": _outer,
    "nonlocal_statement": _outer,
    "import_statement": _import,
    "import_from_statement": _import,
    "type_alias_statement": lambda node, line: (
        ("assign", line, (_field(node, "left"),), _field(node, "right"), None),
    ),
    **dict.fromkeys(("decorated_definition", "function_definition", "class_definition"), _define),
}
