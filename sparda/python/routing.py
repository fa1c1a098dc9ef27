"""What the adapters of the web frameworks share."""

from collections.abc import Iterable
from typing import Any

from sparda.facts import Step
from sparda.logic import TRUE, Formula
from sparda.python import catalog
from sparda.python.language import Logged, Python
from sparda.resolver import conditions, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term

VERBS = ("get", "post", "put", "patch", "delete")
UNKNOWN_PATH = "{?}"
MAX_NESTING = 30
_TYPES = {"int": "integer", "float": "number"}


def python(m: Machine) -> Python:
    assert isinstance(m.language, Python)
    return m.language


def is_a(term: Term, *names: str) -> bool:
    return term.kind == "object" and not catalog.bases(term.parts[0]).isdisjoint(names)


def log(m: Machine, owner: Term) -> list[Logged]:
    return python(m).log.get(owner, [])


def options(m: Machine, owner: Term) -> Call:
    """What a library's object was made with, also through a subclass."""
    passed = [each.call for each in log(m, owner) if each.call.name == "__init__"]
    return passed[-1] if passed else catalog.made_with(owner)


def path_of(term: Term) -> str:
    """A part that isn't known at compile time stays in sight."""
    if (text := catalog.text_of(term)) is not None or term is NONE or term.kind == "config":
        return text or ""
    if term.kind == "op" and term.parts[0] in ("text", "+"):
        return "".join(map(path_of, term.parts[1:]))
    return UNKNOWN_PATH


def methods_of(term: Term | None, default: Iterable[str] = ("GET",)) -> list[str]:
    found = [text.upper() for each in terms.items(term) if (text := catalog.text_of(each))]
    return [each for each in found if each not in ("HEAD", "OPTIONS")] or found or list(default)


def innermost(m: Machine, view: Term) -> Term:
    """The app's own function beneath its decorators."""
    for _ in range(MAX_NESTING):
        inner = m.fields.get(view, {}).get("__wrapped__") or (view.parts[0] if view.kind in ("bound", "partial", "wrapped") else None)
        if inner is None:
            break
        view = inner
    return view


def place(m: Machine, view: Term, fallback: Step, method: str = "") -> Step:
    view = innermost(m, view)
    if (cls := m.fields.get(view, {}).get("view_class", view)).kind == "class":
        own = innermost(m, objects.member(m, cls.parts[0], method) or NONE) if method else NONE
        is_own = own.kind == "function" and not own.parts[0].scope.module.is_sketch
        step: Step = (own if is_own else cls).parts[0].step
        return fallback if step.file[0] == "<" else step._replace(name=f"{cls.parts[0].name}.{method}".strip("."))
    return view.parts[0].step if view.kind == "function" and not view.parts[0].scope.module.is_sketch else fallback


def path_inputs(parameters: list[tuple[str, str]]) -> tuple[dict[str, Any], ...]:
    """From each one's converter and name."""
    return tuple({"name": name, "in": "path", "type": _TYPES.get(kind, "string"), "required": True} for kind, name in parameters)


def registered(m: Machine, condition: Formula) -> None:
    """A route that exists only under a setting is refused without it."""
    if condition != TRUE and all(conditions.atoms[each].relation for each in terms.logic.support(condition)):
        m.require(condition, catalog.library("django.PermissionDenied"))
