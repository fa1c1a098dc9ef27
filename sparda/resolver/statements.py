"""Runs statements."""

from collections.abc import Callable
from functools import reduce
from typing import TypeVar

from sparda import facts
from sparda.logic import TRUE, Formula, TooComplex
from sparda.resolver import aliases, conditions, expressions, flows, folding, items, objects, rows, terms, unreached
from sparda.resolver.machine import MARK, REDIRECT, Event, Exit, Machine
from sparda.resolver.terms import ABSENT, UNKNOWN, Term, logic
from sparda.summary import Block, Node

Given = TypeVar("Given")
MAX_STEPS = 300_000  # statements, for one route or one module
_MAX_TEST = 24  # variables
_MAX_UNROLLED = 40  # in a request; set-up unrolls all
_MAX_STORED = 20  # where the items are stored data


def run(m: Machine, block: Block) -> None:
    frame = m.frame
    m.steps += len(block)
    frame.weight += len(block)
    if m.steps > MAX_STEPS:
        raise TooComplex(f"it runs more than {MAX_STEPS:,} statements")
    for at, node in enumerate(block):
        if not m.path:
            return unreached.note(m, block[at - 1], block[at:]) if at and frame.is_cut else None
        if frame.may_protect and frame.is_flow:  # that run is thrown away
            return None
        if m.path > TRUE:
            m.shorten_path()
        frame.line = node[1]
        _STATEMENTS[node[0]](m, node)
        if not m.path and node[0] in ("do", "assign"):
            frame.is_cut = frame.is_handler
    return None


def run_module(m: Machine, block: Block) -> None:
    """An app that serves requests has got through its imports, so nothing in them is taken to raise."""
    for node in block:
        run(m, (node,))
        m.path = TRUE


def bind(m: Machine, name: str, value: Term, is_change: bool = False) -> None:
    """A change of a collection happens in the scope that holds it."""
    scope = m.frame.scope
    if name in m.frame.outer or (is_change and name not in scope.names):
        scope = (scope.parent or scope).holding(name)
        if not m.is_setting_up and scope.parent and not scope.is_done:
            if followed := aliases.as_followed(m, name, value) if is_change else value:
                scope.cell = scope.cell or terms.make("cell", scope)
                return m.set_field(scope.cell, name, followed)
        if not m.is_setting_up:
            scope = m.frame.scope  # one request must not change what the next one sees
        elif scope.is_done or not scope.parent:
            m.rebound[scope, name] = value
    if scope.cell and name in m.heap.get(scope.cell, ()):
        m.set_field(scope.cell, name, value)
    scope.names[name] = value
    return None


def assign(m: Machine, target: Node, value: Term, is_change: bool = False) -> None:
    kind = target[0]
    if kind == "name":
        bind(m, target[1], value, is_change)
    elif kind == "attr":
        objects.store(m, expressions.value(m, target[1]), target[2], value)
    elif kind == "item":
        items.assign(m, target[1], expressions.value(m, target[1]), expressions.value(m, target[2]), value)
    elif kind == "list":
        stars = [index for index, part in enumerate(target[1]) if part[0] == "splat"]
        for index, part in enumerate(target[1]):
            if index in stars:
                assign(m, part[1], terms.computed("rest", value))
            else:
                position = index - len(target[1]) if stars and index > stars[0] else index
                assign(m, part, objects.item(m, value, terms.const(position)))


def _assign(m: Machine, node: Node) -> None:
    _, _, targets, given, annotation = node
    if annotation and m.frame.cls and targets[0][0] == "name":
        m.frame.cls.annotations[targets[0][1]] = annotation
    if given is not None:
        is_named = targets[0][0] == "name" and len(targets) == 1
        value = expressions.unawaited(m, given, targets[0]) if is_named else expressions.value(m, given)
        if annotation and m.frame.function:
            value = objects.cast(m, value, annotation, m.frame.scope)
        for target in targets:
            if target[0] == "name":
                aliases.rebound(m, target[1], given)
            assign(m, target, value)


def _change(m: Machine, node: Node) -> None:
    _, _, target, operator, given = node
    old, new = expressions.value(m, target), expressions.value(m, given)
    new = expressions.operate(m, operator, old, new) if operator else new
    aliases.change(m, target, old, new) if old.kind == new.kind in aliases.CHANGEABLE else assign(m, target, new)


def _define(m: Machine, node: Node) -> None:
    _, line, name, definition, decorators = node
    applied = [expressions.value(m, each) for each in decorators]
    value = expressions.value(m, definition)
    m.frame.line = line
    for decorator in reversed(applied):
        value = m.over(decorator, lambda each, target=value: m.language.decorate(m, each, target))  # type: ignore[misc]
    bind(m, name, value)


def _undiminished(m: Machine, do: Callable[[Machine, Given], None], given: Given) -> None:
    """If no path leaves a block, the same go on after it, whatever was folded inside."""
    frame, path = m.frame, m.path
    exits = len(frame.returns) + len(frame.raises) + len(frame.breaks) + len(frame.continues)
    do(m, given)
    if m.path and exits == len(frame.returns) + len(frame.raises) + len(frame.breaks) + len(frame.continues):
        m.path = path


def _if(m: Machine, node: Node) -> None:
    _, line, tested, then, otherwise = node
    test, frame = folding.as_a_test(expressions.test(m, tested)), m.frame
    if frame.is_handler and not (logic.meet(m.path, test) and logic.without(m.path, test)):
        frame.is_cut |= not unreached.is_a_switch(tested)
    if test <= TRUE:
        return run(m, then if test else otherwise)
    outer, outer_line, returned = frame.test, frame.test_line, len(frame.returns)
    events, going_on = len(frame.events), []
    # After a long run of early returns, a refusal follows from this test and from what the others said of the caller.
    earlier = outer if len(logic.support(outer)) <= _MAX_TEST else folding.folded(folding.for_whom(outer))

    def branch(formula: Formula, block: Block) -> tuple[Formula, Callable[[], None]]:
        def go() -> None:
            frame.test, frame.test_line = logic.both(earlier, formula), line
            _undiminished(m, run, block) if block else None
            going_on.extend([frame.test] if m.path else [])

        return formula, go

    m.fork((branch(test, then), branch(logic.negate(test), otherwise)))
    frame.test, frame.test_line = outer, outer_line
    # After `if allowed: return`, it is this test that leads to a refusal further down.
    if going_on and len(frame.returns) > returned and not any(e.kind == "guard" for e in frame.events[events:]):
        frame.test, frame.test_line = reduce(logic.either, going_on), line
    return None


def element(m: Machine, collection: Term) -> tuple[Formula, Term]:
    """One item that stands for all, with the formula under which there is one."""
    if collection.kind == "many":
        return TRUE, collection.parts[0]
    if collection.kind == "query":
        return rows.element(m, collection)
    if collection.kind == "generator":
        return TRUE, terms.among(elements(m, collection.parts[0]) or [(TRUE, UNKNOWN)])
    is_callers = collection.taint & terms.CALLER
    return TRUE if is_callers else conditions.truth(collection), terms.computed("each", collection, adds=is_callers)


def elements(m: Machine, collection: Term) -> list[tuple[Formula, Term]]:
    """Each item, with the formula under which it is there. One stands for all those of an unknown collection."""
    found = []
    for formula, each in terms.arms(m.narrowed(collection)):
        if each.kind == "dict":
            each = terms.listing(
                terms.make("splat", v) if terms.plain(k) == "**" else terms.choose(conditions.is_there(v), k, ABSENT)
                for k, v in terms.entries(each).items()
            )
        if each.kind != "list":
            parts = [] if each is terms.NOTHING or not terms.plain(each, True) else [terms.make("splat", each)]
        elif len(each.parts) > (_MAX_STORED if each.taint & terms.ROW else _MAX_UNROLLED) and not m.is_setting_up:
            parts = [terms.make("splat", terms.computed("all of", each))]
        else:
            parts = list(each.parts)
        for part in parts:
            whole = [(TRUE, part)] if part.kind != "choice" else list(terms.arms(part))
            if not any(value.kind == "splat" for _, value in whole):
                there = [arm for arm in whole if arm[1] is not ABSENT]
                whole = [(conditions.is_there(part), terms.among(there))] if there else []
            for where, value in whole:
                if value.kind == "splat":
                    inner = value.parts[0]
                    nested = elements(m, inner) if inner.kind in ("list", "choice") else [m.language.element(m, inner)]
                    found += [(logic.both(logic.both(formula, where), held), item) for held, item in nested]
                elif value is not ABSENT:
                    found.append((logic.both(formula, where), value))
    return found


def _loop(m: Machine, rounds: list[tuple[Formula, Callable[[], None]]], otherwise: Block) -> None:
    frame = m.frame
    saved = frame.breaks, frame.continues
    frame.breaks, frame.continues = [], []

    def once(m: Machine, body: Callable[[], None]) -> None:
        body()
        continues, frame.continues = frame.continues, []
        _resume(m, continues)

    for formula, body in rounds:
        m.fork(((formula, lambda body=body: _undiminished(m, once, body)), (logic.negate(formula), lambda: None)))  # type: ignore[misc]
    breaks = frame.breaks
    frame.breaks, frame.continues = saved
    run(m, otherwise)
    _resume(m, breaks)


def _resume(m: Machine, exits: list[Exit]) -> None:
    if exits:
        m.join([*exits, m.exit()] if m.path else exits)


def _for(m: Machine, node: Node) -> None:
    _, _, target, given, body, otherwise = node

    def with_item(item: Term) -> Callable[[], None]:
        def go() -> None:
            assign(m, target, item)
            run(m, body)

        return go

    found = elements(m, expressions.value(m, given))
    _loop(m, [(folding.folded(formula), with_item(item)) for formula, item in found], otherwise)


def _while(m: Machine, node: Node) -> None:
    """One round stands for all."""
    _loop(m, [(folding.folded(expressions.test(m, node[2])), lambda: run(m, node[3]))], ())


def _unforeseen(m: Machine, kinds: list[Term], starts: list[int]) -> list[Exit]:
    """The path on which a library raises one of these. The paths that the body took so far then exclude it."""
    frame = m.frame
    if not frame.risk or (kinds and all(map(m.language.is_foreseen, kinds))):
        return []
    path, call = frame.risk
    names = " or ".join(sorted(repr(kind).rpartition(".")[2] for kind in kinds)) or "Exception"
    fails = logic.both(path, conditions.atom(f"{call} raises {names}", facts.ORDINARY, "raises", call))
    for exits, start in zip((frame.returns, frame.raises, frame.breaks, frame.continues), starts, strict=True):
        exits[start:] = [
            each._replace(path=left) for each in exits[start:] if (left := logic.without(each.path, fails))
        ]
    m.path = logic.without(m.path, fails)
    return [Exit(fails, terms.computed("error", call), m.heap, dict(frame.scope.names))] if fails else []


def _told_apart(m: Machine, caught: list[Exit]) -> list[Exit]:
    """Each refusal was noted where it was thrown. Where one handler takes them all, many are one error to it."""
    if len({one for each in caught for one in terms.present(each.value)}) <= m.language.most_errors:
        return caught
    return [each if each.value.kind == "op" else each._replace(value=terms.computed("refusal")) for each in caught]


def _try(m: Machine, node: Node) -> None:
    _, line, body, handlers, otherwise, last = node
    frame, before = m.frame, dict(logic.forced(m.path))
    starts = [len(exits) for exits in (frame.returns, frame.raises, frame.breaks, frame.continues)]
    earlier, frame.risk = frame.risk, None
    run(m, body)
    entries = []
    for given, _, _ in handlers:
        path, m.path = m.path, TRUE
        values = [expressions.value(m, each) for each in given]
        kinds = [kind for value in values for kind in terms.items(value) or [value]]
        m.path, caught, passing = path, list[Exit](), list[Exit]()
        for each in frame.raises[starts[1] :]:
            is_caught = not kinds or any(m.language.catches(m, kind, each.value) for kind in kinds)
            (caught if is_caught else passing).append(each)
        frame.raises[starts[1] :] = passing
        risked = [] if frame.is_flow else _unforeseen(m, kinds, starts)
        if frame.is_flow:
            caught = caught or [Exit(TRUE, UNKNOWN, m.heap, dict(frame.scope.names))]
        elif risked:
            caught = [each._replace(path=left) for each in caught if (left := logic.without(each.path, risked[0].path))]
        entries.append(caught + risked)
    frame.risk = earlier or frame.risk
    run(m, otherwise)
    ends, outer = [m.exit()] if m.path else [], (frame.test, frame.test_line, frame.caught)
    for (_, name, block), caught in zip(handlers, entries, strict=True):
        if caught and not (m.is_setting_up and ends and caught[0].value.kind == "op"):
            frame.caught = m.join(_told_apart(m, caught))
            frame.test, frame.test_line = logic.given(m.path, before), line
            if name:
                assign(m, name, frame.caught)
            frame.events.append(mark(m, "handler"))
            run(m, block)
            frame.events.append(mark(m, "handled"))
            ends += [m.exit()] if m.path else []
    frame.test, frame.test_line, frame.caught = outer
    m.join(ends)
    if last:
        _finally(m, last, [*frame.returns[starts[0] :], *frame.raises[starts[1] :]])


def mark(m: Machine, what: str) -> Event:
    return Event(MARK, TRUE, m.step, what)


def _finally(m: Machine, block: Block, leaving: list[Exit]) -> None:
    """It also runs on the paths that leave by `return` or `raise`."""
    staying = m.path
    if leaving:
        m.join([m.exit(), *leaving] if staying else leaving)
    run(m, block)
    m.path = logic.both(m.path, staying)


def _with(m: Machine, node: Node) -> None:
    _, line, given, target, body = node
    manager = m.narrowed(expressions.value(m, given))
    value, is_transaction = m.language.enter(m, manager)
    if target:
        assign(m, target, value)
    if manager.kind == "op" and manager.parts[0] == "suppress":
        kinds = tuple(("term", kind) for kind in manager.parts[1:])
        body = (("try", line, body, ((kinds, None, ()),), (), ()),)
    m.frame.events += [mark(m, "begin")] * is_transaction
    run(m, body)
    m.frame.events += [mark(m, "end")] * is_transaction


def _as_branches(m: Machine, node: Node) -> None:
    """A statement whose value is one of two, since either may be a refusal."""
    kind, line, (_, test, *sides) = node
    _if(m, ("if", line, test, *(((kind, line, each),) for each in sides)))


def _return(m: Machine, node: Node) -> None:
    if node[2][0] == "pick":
        return _as_branches(m, node)
    value, frame = expressions.value(m, node[2]), m.frame
    if m.path:
        if frame.test > TRUE:
            if frame.is_flow and not m.is_deferred:
                frame.may_protect |= flows.is_a_verdict(value, frame.test)
            status = m.language.status(m, value)
            if all(terms.plain(code, 0) >= 400 or terms.plain(code) == REDIRECT for code in terms.present(status)):
                m.refuses(status, frame.test, frame.test_line)
        frame.returns.append(m.exit(value))
    return None


def _raise(m: Machine, node: Node) -> None:
    m.over(m.narrowed(expressions.value(m, node[2]) if node[2] else m.frame.caught), m.throw)


def _import(m: Machine, node: Node) -> None:
    _, _, source, member, name = node
    scope = m.frame.scope
    module = m.language.load(m, scope.module, source)
    if member == "*":
        scope.module.stars.append(module)
    elif member:
        # Looked up when it is used: by then a circular import has ended, and an unused name has cost nothing.
        is_file = module.kind == "module" and member not in module.parts[0].scope.names
        bind(m, name, (is_file and m.language.inherited(m, module, member)) or terms.make("member", module, member))
    elif name:
        bind(m, name, module)


def _do(m: Machine, node: Node) -> None:
    _as_branches(m, node) if node[2][0] == "pick" else expressions.unawaited(m, node[2])


def _outer(m: Machine, node: Node) -> None:
    m.frame.outer += node[2]


_STATEMENTS: dict[str, Callable[[Machine, Node], None]] = {
    "do": _do,
    "assign": _assign,
    "change": _change,
    "define": _define,
    "if": _if,
    "for": _for,
    "while": _while,
    "try": _try,
    "with": _with,
    "return": _return,
    "raise": _raise,
    "break": lambda m, _: m.frame.breaks.append(m.exit()),
    "continue": lambda m, _: m.frame.continues.append(m.exit()),
    "outer": _outer,
    "import": _import,
}
