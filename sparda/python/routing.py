"""What the adapters of the web frameworks share."""

from collections.abc import Callable, Hashable, Iterable
from typing import Any

from sparda import facts
from sparda.facts import Step
from sparda.logic import TRUE, Formula
from sparda.python import exposure, world
from sparda.python.world import Logged
from sparda.resolver import calls, conditions, libraries, objects, requests, terms, trace
from sparda.resolver.machine import CALL, GAP, Call, Event, Frame, Heap, Machine
from sparda.resolver.terms import NONE, Term

VERBS = ("get", "post", "put", "patch", "delete")
UNKNOWN_PATH = "{?}"
MAX_NESTING = 30
_TYPES = {"int": "integer", "float": "number"}


def is_a(term: Term, *names: str) -> bool:
    return term.kind == "object" and not libraries.bases(term.parts[0]).isdisjoint(names)


def log(m: Machine, owner: Term) -> list[Logged]:
    return world.of(m).log.get(owner, [])


def options(m: Machine, owner: Term) -> Call:
    """What a library's object was made with, also through a subclass."""
    passed = [each.call for each in log(m, owner) if each.call.name == "__init__"]
    return passed[-1] if passed else libraries.made_with(owner)


def path_of(term: Term) -> str:
    """A part that isn't known at compile time stays in sight."""
    if (text := libraries.text_of(term)) is not None or term is NONE or term.kind == "config":
        return text or ""
    if term.kind == "op" and term.parts[0] in ("text", "+"):
        return "".join(map(path_of, term.parts[1:]))
    return UNKNOWN_PATH


def methods_of(term: Term | None, default: Iterable[str] = ("GET",)) -> list[str]:
    found = [text.upper() for each in terms.items(term) if (text := libraries.text_of(each))]
    return [each for each in found if each not in ("HEAD", "OPTIONS")] or found or list(default)


def layers(m: Machine, outer: Term, links: tuple[str, ...] = ("__wrapped__",)) -> list[Term]:
    """A function and those beneath it, outermost first. Decorators may link them in a circle."""
    found = [outer]
    while (inner := next(filter(None, map(m.fields.get(found[-1], {}).get, links)), None)) and inner not in found:
        found.append(inner)
    return found


def innermost(m: Machine, view: Term) -> Term:
    """The app's own function beneath its decorators."""
    for _ in range(MAX_NESTING):
        inner = m.fields.get(view, {}).get("__wrapped__") or (
            view.parts[0] if view.kind in ("bound", "partial", "wrapped", "once") else None
        )
        if inner is None:
            break
        view = inner
    return view


def place(m: Machine, view: Term, fallback: Step, method: str = "") -> Step:
    """Where the app handles a route: a function, which is noted as a handler, or else a class."""
    given, view = m.fields.get(view, {}).get("view_class"), innermost(m, view)
    for _ in range(MAX_NESTING):
        view = innermost(m, m.fields.get(view, {}).get("decorates", view))
    own = view
    if (cls := m.fields.get(view, {}).get("view_class", given or view)).kind == "class":
        own = innermost(m, objects.member(m, cls.parts[0], method) or NONE) if method else NONE
    is_own = own.kind == "function" and not own.parts[0].scope.module.is_sketch
    if not is_own and (cls.kind != "class" or cls.parts[0].scope.module.is_sketch):
        return fallback
    step: Step = (own if is_own else cls).parts[0].step
    m.handlers.update([step[1:]] * is_own)
    return step._replace(name=f"{cls.parts[0].name}.{method}".strip(".")) if cls.kind == "class" else step


def path_inputs(parameters: list[tuple[str, str]]) -> tuple[dict[str, Any], ...]:
    """From each one's converter and name."""
    return tuple(
        {"name": name, "in": "path", "type": _TYPES.get(kind, "string"), "required": True} for kind, name in parameters
    )


def through(m: Machine, key: Hashable, wrap: Callable[[Term], Term], serve: Callable[[], object]) -> None:
    """Runs a request through middleware. That is the same for all routes, and so runs once, around a gap."""

    def gap(m: Machine, *_: object) -> Term:
        m.frame.events.append(Event(GAP, m.path, None, m.heap))
        m.frame.is_guarded = m.frame.may_protect = True
        heaps[id(m.heap)] = m.heap
        return exposure.any_response()  # middleware gets one whether the handler answered or refused

    def run() -> tuple[Frame, dict[int, Heap]]:
        m.is_setting_up = False
        m.frame.is_guarded = True
        calls.call(m, wrap(calls.native(gap)), [requests.request(), terms.UNKNOWN, terms.UNKNOWN], {})
        if not heaps:
            m.path = TRUE
            m.blind(facts.MIDDLEWARE, "middleware", "it wasn't seen to call the app", trace.digest_of_calls([m.frame]))
            gap(m)
        return m.frame, heaps

    heaps: dict[int, Heap] = {}
    chain, found = m.derived(("middleware", key), run)
    outer, filled = m.frame, {}
    for place, heap in found.items():
        filled[place] = frame = Frame(outer.scope)
        frame.is_guarded = True
        outer.reads.add(frame)
        m.apart(frame, lambda heap=heap: (setattr(m, "heap", heap), serve()), is_setting_up=False)  # type: ignore[misc,func-returns-value]
    outer.events.append(Event(CALL, m.path, None, chain))
    m.gaps = filled


def registered(m: Machine, condition: Formula) -> None:
    """A route that exists only under a setting is refused without it."""
    if condition != TRUE and all(
        conditions.atoms[each].kind == facts.CONFIG for each in terms.logic.support(condition)
    ):
        m.require(condition, libraries.library("django.PermissionDenied"))
