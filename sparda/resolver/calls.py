"""Calls. A function runs once for each set of arguments, and its summary serves every route that makes that call."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from sparda.logic import FALSE, TRUE, Formula
from sparda.resolver import aliases, conditions, expressions, flows, folding, objects, rows, shapes, statements, terms
from sparda.resolver.machine import CALL, Event, Exit, Frame, Heap, Keywords, Machine, is_of_the_request
from sparda.resolver.program import Function, Scope
from sparda.resolver.terms import ABSENT, NONE, UNKNOWN, Term, logic

MAX_DEPTH = 100
_STATIC = frozenset({"class", "function", "native", "bound", "wrapped"})
Native = Callable[[Machine, list[Term], Keywords], Term]


class _Summary(NamedTuple):
    frame: Frame
    returns: Formula
    value: Term
    raises: list[tuple[Formula, Term]]
    before: Heap  # the fields that it looked at,
    after: Heap  # and those that it changed
    changed: dict[str, tuple[Term, Term]]  # its arguments, before and after


def native(run: Native) -> Term:
    return terms.make("native", run)


def method(m: Machine, owner: Term, name: str, arguments: list[Term], keywords: Keywords) -> Term:
    callee = objects.attribute(m, owner, name)
    if owner.taint & terms.INPUT:
        shapes.note_call(m, owner, name, arguments)
    return call(m, callee, arguments, keywords)


def call(m: Machine, callee: Term, arguments: list[Term], keywords: Keywords) -> Term:
    kind = callee.kind
    if not m.path or callee is NONE or callee is terms.NOTHING:
        return terms.NOTHING
    if kind == "function":
        return _function(m, callee.parts[0], arguments, keywords)
    if kind == "bound":
        return call(m, callee.parts[0], [callee.parts[1], *arguments], keywords)
    if kind == "partial":
        return call(m, callee.parts[0], [*callee.parts[1].parts, *arguments], terms.named(callee.parts[2]) | keywords)
    if kind == "choice":
        return m.over(callee, lambda each: call(m, each, arguments, keywords))
    if kind == "native":
        run: Native = callee.parts[0]
        return run(m, arguments, keywords)
    if kind == "class":
        return m.language.construct(m, callee, arguments, keywords) or instantiate(m, callee, arguments, keywords)
    if (cls := objects.class_of(callee)) and (found := objects.member(m, cls.parts[0], "__call__")):
        return call(m, found, [callee, *arguments], keywords)
    return m.language.call(m, callee, arguments, keywords)


def instantiate(m: Machine, cls: Term, arguments: list[Term], keywords: Keywords) -> Term:
    instance = m.new(cls, arguments, keywords)
    if not m.is_setting_up:
        m.heap = {**m.heap, instance: {}}
    if start := objects.member(m, cls.parts[0], "__init__"):
        call(m, start, [instance, *arguments], keywords)
    return instance


def _bind(m: Machine, function: Function, arguments: list[Term], keywords: Keywords) -> dict[str, Term]:
    names, waiting, unused = {}, [each for each in arguments if each is not ABSENT], dict(keywords)
    for name, stars, annotation, default in function.parameters:
        if stars:
            names[name] = terms.listing(waiting) if stars == 1 else terms.mapping(unused)
            waiting = []
            continue
        given = unused.pop(name, None)
        if given is None and waiting:
            given = waiting.pop(0) if waiting[0].kind != "splat" else m.language.element(m, waiting[0].parts[0])[1]
        if given is None and "**" in unused:
            given = conditions.attribute(unused["**"], name)
        if given is None or (given.kind == "choice" and ABSENT in given.parts):
            usual = expressions.value_in(m, function.scope, default) if default else UNKNOWN
            given = terms.spread(given, lambda each, usual=usual: usual if each is ABSENT else each) if given else usual  # type: ignore[misc]
        names[name] = objects.cast(m, given, annotation, function.scope) if annotation else given
    return names


def _identity(value: Term) -> Hashable:
    """A function that comes back with other functions or classes is no recursion, but a helper at work."""
    if value.kind in _STATIC:
        return value
    if value.kind == "object":
        given = (*value.parts[2].parts, *value.parts[3].parts)
        return *value.parts[:2], *(each for each in given if each.kind in _STATIC)
    return value if value.kind == "list" and value.parts and value.parts[0].kind in _STATIC else None


def _is_handler(m: Machine, function: Function) -> bool:
    return (function.scope.module.path, function.line) in m.handlers


def _function(m: Machine, function: Function, arguments: list[Term], keywords: Keywords) -> Term:
    names = _bind(m, function, arguments, keywords)
    if m.frame.is_flow:
        m.frame.may_protect |= _is_handler(m, function)
        summary = None if m.frame.may_protect else _summary(m, function, names, is_flow=True)
    else:
        summary = _as_flow(m, function, names) or _summary(m, function, names, is_flow=False)
    given = tuple(names.values()) if summary and summary.frame.is_flow and not m.frame.is_flow else ()
    value = _apply(m, summary, given) if summary else terms.computed("recursion", *names.values())
    if summary and summary.changed:
        aliases.note(m, function, names, summary.changed, (arguments, keywords))
    return value


def _as_flow(m: Machine, function: Function, names: dict[str, Term]) -> _Summary | None:
    if m.is_setting_up or function.scope.module.is_sketch or _is_handler(m, function):
        return None
    if any(each.kind in ("request", "native") for each in names.values()):
        return None
    summary = _summary(m, function, names, is_flow=True)
    if not summary or summary.frame.may_protect or summary.frame.weight < flows.MIN_WEIGHT:
        m.frame.reads.update([summary.frame] if summary else ())
        return None
    returns, raises = TRUE, list[tuple[Formula, Term]]()
    for index, (_, error) in enumerate(summary.raises):
        fails = conditions.atom(f"{function.name} fails in way {index}")
        returns, raises = logic.without(returns, fails), [*raises, (logic.both(returns, fails), error)]
    return summary._replace(returns=returns, raises=raises)


def _looked_at(heap: Heap, frame: Frame) -> Heap:
    found, read = {}, frame.fields
    for owner in frame.touched.intersection(heap):
        if owner.kind == "object" or (owner, "") in read:
            found[owner] = heap[owner]
        elif fields := {name: value for name, value in heap[owner].items() if (owner, name) in read}:
            found[owner] = fields
    return found


def _changed(before: Heap, after: Heap) -> Heap:
    """All the fields of an object, since it may be made anew."""
    return {
        owner: fields if owner.kind == "object" or not old else {k: v for k, v in fields.items() if old.get(k) is not v}
        for owner, fields in after.items()
        if (old := before.get(owner)) is not fields
    }


def _summary(m: Machine, function: Function, names: dict[str, Term], is_flow: bool) -> _Summary | None:
    """None for a call that is already running."""
    names, outer = {name: flows.argument(value) for name, value in names.items()} if is_flow else names, m.frame
    key = (function, is_flow, m.is_deferred, _is_handler(m, function), *names.values())
    known: list[_Summary] = [] if m.is_setting_up else m.summaries.get(key, [])
    for summary in known:
        if summary.before == _looked_at(m.heap, summary.frame):
            return summary
    place = (
        function.scope.module,
        function.body,
        function.scope.parent and function.scope,
        is_flow,
        *map(_identity, names.values()),
    )
    if place in m.stack:
        outer.cut = min(outer.cut, m.stack.index(place))
        return None
    if len(m.stack) >= MAX_DEPTH:
        outer.cut = -1
        m.blind("too-deep", function.name, f"calls nest more than {MAX_DEPTH} deep")
        return None
    m.stack.append(place)
    summary = _summarise(m, function, names, is_flow)
    m.stack.pop()
    # Inside a cycle of calls, what a run finds depends on where the cycle was entered.
    if summary.frame.cut < len(m.stack):
        outer.cut = min(outer.cut, summary.frame.cut)
    elif summary.frame.cut > len(m.stack) and (function.scope.is_done or not function.scope.parent):
        if not m.is_setting_up:
            m.summaries.setdefault(key, []).append(summary)
    return summary


def _summarise(m: Machine, function: Function, names: dict[str, Term], is_flow: bool) -> _Summary:
    module, outer, path, heap = function.scope.module, m.frame, m.path, m.heap
    watched = aliases.watched(names)
    frame = m.frame = Frame(Scope(module, function.scope, names | watched), function)
    frame.line, m.path, given = function.line, TRUE, list(names.values())
    frame.is_flow = is_flow
    frame.is_handler = frame.has_handler = _is_handler(m, function)
    if m.is_setting_up:
        m.has_run.add((module.path, function.line))
    m.unfinished.append(frame)
    statements.run(m, module.summary.body(function.body) if module.summary else ())
    m.unfinished.pop()
    ends = [*frame.returns, m.exit()] if m.path else frame.returns
    if is_flow and not m.is_deferred:
        frame.may_protect |= flows.picks_a_person([end.value for end in ends])
    # Only a closure needs the names from here on.
    if watched:
        ends = [end._replace(names=ends[-1].names | aliases.at_the_end(frame.scope, end, watched)) for end in ends]
    alive = given + frame.yields
    value = m.join([Exit(*end[:2], _alive(end, heap, alive), (end if watched else ends[-1]).names) for end in ends])
    left = ((name, old, new) for name, old in watched.items() if (new := frame.scope.names.pop(name)) is not old)
    changed = {name: (old, now) for name, old, new in left if (now := aliases.outcome(new)) is not old}
    if frame.yields:
        value = terms.make("generator", terms.listing(frame.yields))
    elif function.returns:
        value = objects.cast(m, value, function.returns, function.scope)
    value = rows.settled(value) if value.kind == "choice" else value
    raised: dict[Term, Formula] = {}
    for each in frame.raises:
        error = each.value.parts[0] if is_flow and each.value.kind == "object" else each.value
        raised[error] = logic.either(raised.get(error, FALSE), each.path)
    returns = m.path
    if (short := folding.outcome(returns, frame.is_guarded)) != returns:
        returns, rest = short, logic.negate(short)
        # Errors of one class are one to whoever catches them.
        kinds: dict[Term, tuple[Term, Formula]] = {}
        for error, formula in raised.items():
            first, earlier = kinds.get(kind := error.parts[0] if error.kind == "object" else error, (error, FALSE))
            kinds[kind] = first, logic.either(earlier, formula)
        raised = {}
        for index, (error, formula) in enumerate(kinds.values(), 1):
            raised[error] = rest if index == len(kinds) else logic.both(rest, folding.folded(formula))
            rest = logic.without(rest, raised[error])
    if frame.scope.cell:
        m.heap = {owner: fields for owner, fields in m.heap.items() if owner is not frame.scope.cell}
    before, after = _looked_at(heap, frame), {} if m.heap is heap else _changed(heap, m.heap)
    frame.scope.is_done, frame.returns, frame.raises = True, [], []
    m.frame, m.path, m.heap = outer, path, heap
    raises = [(formula, error) for error, formula in raised.items()]
    return _Summary(frame, returns, value, raises, before, after, changed)


def _alive(end: Exit, before: Heap, given: list[Term]) -> Heap:
    """Without the objects that the call made and nothing leads to."""
    made = (
        {owner for owner in end.heap if owner not in before and is_of_the_request(owner)}
        if end.heap is not before
        else ()
    )
    if not made:
        return end.heap
    changed = [fields for owner, fields in end.heap.items() if owner not in made and fields is not before.get(owner)]
    waiting, seen = [end.value, *given, *(value for fields in changed for value in fields.values())], set()
    while waiting:
        if (term := waiting.pop()) not in seen:
            seen.add(term)
            if term.kind == "function" and term.parts[0].scope.parent:
                waiting += term.parts[0].scope.names.values()
            elif term.kind not in ("call", "op", "row"):
                waiting += (*(part for part in term.parts if type(part) is Term), *end.heap.get(term, {}).values())
    return {owner: fields for owner, fields in end.heap.items() if owner in seen or owner not in made}


def _apply(m: Machine, summary: _Summary, given: tuple[Term, ...]) -> Term:
    frame, inner = m.frame, summary.frame
    frame.reads.add(inner)
    frame.touched |= inner.touched
    frame.fields |= inner.fields
    for field, schema in inner.inputs.items():
        frame.inputs[field] = frame.inputs.get(field) or schema
    frame.weight += inner.weight
    frame.may_protect |= inner.may_protect
    frame.has_handler |= inner.has_handler
    if inner.events:
        frame.events.append(Event(CALL, m.path, m.step, inner, given))
        frame.is_guarded |= inner.is_guarded or logic.marked[m.path]
    if inner.risk and not frame.risk:
        frame.risk = (logic.both(m.path, inner.risk[0]), inner.risk[1])
    if summary.raises:
        names = dict(frame.scope.names)
        for formula, error in summary.raises:
            if path := logic.both(m.path, formula):
                frame.raises.append(Exit(path, error, m.heap, names))
        # What the callee raises on all of its paths is this branch's refusal.
        if summary.returns == FALSE:
            m.refuses(m.language.status(m, summary.raises[0][1]), frame.test, frame.test_line)
    m.path = logic.both(m.path, summary.returns)
    if summary.after:
        m.heap = m.heap | {
            owner: fields if owner.kind == "object" else m.heap.get(owner, {}) | fields
            for owner, fields in summary.after.items()
        }
    return m.narrowed(summary.value)
