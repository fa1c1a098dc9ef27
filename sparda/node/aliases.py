"""Plain objects, arrays and query builders that a function changes for its caller.

They are values here, so a function notes what became of a parameter, and a call that stands as a statement reads it.
"""

from collections.abc import Callable

from sparda.resolver import statements, terms
from sparda.resolver.machine import Machine
from sparda.resolver.terms import ABSENT, NONE, Term, plain

_CHANGEABLE = ("dict", "list", "builder")
_GIVEN = "%given "
_KEEPS_ITSELF = "kysely"  # whose builders never change


def _record(given: Term) -> Term:
    return terms.make("op", "what became of", given, keeps=0)


def _is_changeable(value: Term) -> bool:
    return any(each.kind in _CHANGEABLE for each in terms.present(value))


def held(m: Machine, name: Term) -> Term:
    return m.frame.scope.names.get(plain(name), NONE)


def changed(m: Machine, name: Term, before: Term, *_: Term) -> Term:
    """After a statement that may have changed a parameter."""
    function, names = m.frame.function, m.frame.scope.names
    if function and not m.is_setting_up and _is_changeable(before) and (now := held(m, name)) is not before:
        listed = [each[0] for each in function.parameters if each[0] != "this"]
        place = str(listed.index(plain(name))) if plain(name) in listed else plain(name)
        m.set_field(_record(names.setdefault(_GIVEN + plain(name), before)), place, now)
    return NONE


def built(m: Machine, name: Term, before: Term, after: Term) -> Term:
    """`query.where(…)` as a statement."""
    is_same = [each.kind == "builder" for each in (*terms.present(before), *terms.present(after))]
    if all(is_same) and not any(_KEEPS_ITSELF in each.parts for each in terms.present(after)):
        m.frame.outer += (plain(name),) * (plain(name) not in m.frame.scope.names)  # as in a callback of `forEach`
        statements.bind(m, plain(name), after)
    return NONE


def _taken(m: Machine, given: Term) -> dict[str, Term]:
    if (record := _record(given)) not in m.heap:
        return {}
    m.heap = dict(m.heap)
    return m.heap.pop(record)


def _after(given: Term, noted: Term | None) -> Term:
    return terms.spread(noted, lambda each: given if each is ABSENT else each) if noted else given


def after_call(m: Machine, given: Term, call: Callable[[], Term]) -> tuple[Term, Term]:
    """What a callback gives, and what it made of its first argument or of `this`."""
    _taken(m, given)
    value, noted = call(), _taken(m, given)
    return value, _after(given, noted.get("0") or noted.get("this"))


def handed(m: Machine, value: Term) -> Term:
    """Before a call, what earlier ones noted of an equal value is dropped."""
    if _is_changeable(value):
        _taken(m, value)
    return value


def returned(m: Machine, _: Term, *names: Term) -> Term:
    """After a call, with the names that its arguments have."""
    given = {at: value for at, name in enumerate(names) if _is_changeable(value := held(m, name))}
    noted = {value: _taken(m, value) for value in dict.fromkeys(given.values())}
    for at, value in given.items():
        if found := noted[value].get(str(at)):
            statements.bind(m, plain(names[at]), _after(value, found), is_change=True)
            changed(m, names[at], value)
    return NONE
