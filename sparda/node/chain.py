"""Plays a request through middleware in Express's manner, and turns the run into a route."""

from collections.abc import Callable, Iterable

from sparda.facts import Route, Step
from sparda.logic import Formula
from sparda.node import web
from sparda.resolver import calls, conditions, folding, libraries, requests, terms, trace
from sparda.resolver.machine import Frame, Keywords, Machine
from sparda.resolver.terms import NO, NONE, YES, Term, const, logic, plain

_STATE = terms.lasting(terms.make("op", "the chain"))
_MAX_WRAPPERS = 12
_MAX_UNFOLDED = 14  # variables


def _next(m: Machine, arguments: list[Term], keywords: Keywords) -> Term:
    """It only notes that the request goes on, so that what follows is run once for all its calls."""

    def one(error: Term) -> None:
        if error is NONE or error is terms.NOTHING:
            m.set_field(_STATE, "goes on", YES)
        elif plain(error) not in ("route", "router"):
            web.answer(m, web.failure(m, error))

    m.over(m.narrowed((*arguments, NONE)[0]), one)
    return NONE


NEXT = terms.lasting(calls.native(_next))


def is_next(term: Term) -> bool:
    return term is NEXT


def interrupted(m: Machine, where: Formula) -> None:
    """Where a library threw, the `next()` at the end of the `try` wasn't reached."""
    if where and (so_far := m.field(_STATE, "goes on") or NO) is not NO:
        m.set_field(_STATE, "goes on", terms.choose(where, NO, so_far))


def contained(m: Machine, run: Callable[[], object]) -> None:
    """What is thrown and not caught becomes the answer."""
    frame, raised = m.frame, len(m.frame.raises)
    run()
    path, failures, frame.raises[raised:] = m.path, frame.raises[raised:], []
    for each in failures:
        m.path = each.path
        web.answer(m, web.failure(m, each.value))
    m.path = path


def _unfolded(path: Formula) -> Formula:
    """That a middleware returned and that it called `next` rest on the same tests, which say more side by side."""
    for variable in sorted(logic.support(path) & folding.definitions.keys()):
        meaning, own = folding.definitions[variable], logic.support(path)
        tests = logic.support(meaning)
        if not tests.isdisjoint(own) and len(tests | own) <= _MAX_UNFOLDED:
            path = logic.pick(meaning, logic.given(path, {variable: True}), logic.given(path, {variable: False}))
    return path


def play(m: Machine, layers: Iterable[Term]) -> None:
    """Afterwards, the path is that of the requests that the last one passed on."""
    for layer in layers:
        if m.path:
            m.set_field(_STATE, "goes on", NO)
            contained(m, lambda layer=layer: m.over(layer, lambda each: _enter(m, each)))  # type: ignore[misc]
            m.path = logic.both(m.path, conditions.truth(m.field(_STATE, "goes on") or NO))
            # A call is summarised without its path, so the next layer must not see what only a refused request held.
            for name, value in m.fields_of(requests.request()).items():
                if m.path and (left := m.narrowed(value)) is not value:
                    m.set_field(requests.request(), name, left)
            m.path = _unfolded(m.path)


def _enter(m: Machine, layer: Term) -> None:
    calls.call(
        m,
        NEXT if layer is terms.ABSENT else layer,
        [] if layer is terms.ABSENT else [requests.request(), web.RESPONSE, NEXT],
        {},
    )


def _inner(handler: Term) -> Term | None:
    if handler.kind in ("bound", "partial"):
        given = handler.parts[1].parts if handler.parts[0].kind == "native" else handler.parts[:1]
    elif handler.kind == "function":
        scope, given = handler.parts[0].scope, ()
        while scope.parent:
            given, scope = (*given, *scope.names.values()), scope.parent
        # Of what its maker held, only what was made elsewhere was given to it.
        given = tuple(
            each for each in given if each.kind != "function" or each.parts[0].scope is not handler.parts[0].scope
        )
    else:
        given = tuple(reversed(libraries.made_with(handler).arguments))
    return next((each for each in given if each.kind in ("function", "bound", "partial") and each is not handler), None)


def place(m: Machine, handler: Term, fallback: Step) -> Step:
    """The app's own function beneath its wrappers, which is noted as a handler."""
    found, handler = fallback, terms.present(handler)[0] if terms.present(handler) else NONE
    for _ in range(_MAX_WRAPPERS):
        if handler.kind == "function":
            found = handler.parts[0].step
            m.handlers.add(found[1:])
        if not (inner := _inner(handler)):
            break
        handler = inner
    return found


def routes(m: Machine, route: Route, run: Callable[[], object]) -> list[Route]:
    """Each is played in a frame of its own."""

    def played(m: Machine) -> Route:
        m.frame.line = route.handler.line
        requests.begin(m, validated=NO)
        run()
        return route._replace(
            validated=any(each is YES for each in terms.present(requests.known(m, "validated") or NO))
        )

    frame = Frame(m.frame.scope)
    m.frame.reads.add(frame)
    logic.begin_job()
    inputs = (
        {"name": each.split("}")[0], "in": "path", "type": "string", "required": True}
        for each in route.path.split("{")[1:]
    )
    route = route._replace(inputs=tuple(each for each in inputs if str(each["name"]).isidentifier()))
    return m.apart(frame, lambda: trace.routes(m, trace.Plan(route, [const(route.label)], played)), is_setting_up=False)
