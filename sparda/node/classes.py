"""The app's classes: their instances, and what their decorators and annotations say."""

from sparda.node.modules import forced
from sparda.resolver import calls, libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const

PASSED_UP = "%super"  # what a constructor gave to a library's


def attribute(m: Machine, owner: Term, name: str) -> Term | None:
    cls = owner if owner.kind == "class" else objects.class_of(owner)
    assert cls
    if owner is cls and name == "name":
        return const(cls.parts[0].name)
    found = objects.member(m, cls.parts[0], name)
    return forced(m, found) if found and found.kind == "member" else None


def instance(m: Machine, cls: Term, arguments: list[Term]) -> Term:
    made = m.new(cls, arguments)
    if not m.is_setting_up:
        m.heap = {**m.heap, made: {}}
    for each in reversed(cls.parts[0].lineage):
        if fields := objects.members(m, each).get("%fields"):
            calls.call(m, fields, [made], {})
    if start := objects.member(m, cls.parts[0], "__init__"):
        calls.call(m, start, [made, *arguments], {})
    return made


def stated(m: Machine, cls: Term, name: str) -> list[Term]:
    """One of the lists that lowering keeps with a class."""
    return list((forced(m, objects.member(m, cls.parts[0], name)) or terms.EMPTY).parts)


def calls_in(decorators: list[Term]) -> list[Call]:
    """Those of libraries, with the ones that the app has bundled taken apart."""
    found = []
    for made in (libraries.made_with(each) for decorator in decorators for each in terms.present(decorator)):
        found += calls_in(made.arguments) if made.name == "applyDecorators" else [made]
    return found


def decorators(m: Machine, cls: Term, member: str = "") -> list[Call]:
    """A class has those of its bases too."""
    if member:
        return calls_in(stated(m, cls, f"@{member}"))
    own = (forced(m, objects.members(m, each).get("@")) or terms.EMPTY for each in reversed(cls.parts[0].lineage))
    return calls_in([one for each in own for one in each.parts])


def decorator(m: Machine, cls: Term, *names: str) -> Call | None:
    return (
        next((each for each in reversed(decorators(m, cls)) if each.name in names), None)
        if cls.kind == "class"
        else None
    )


def members_with(m: Machine, cls: Term, prefix: str) -> list[str]:
    return [name[1:] for name in objects.all_members(m, cls.parts[0].lineage) if name[0] == prefix and name[1:]]


def marked(m: Machine, cls: Term, name: str) -> list[str]:
    """The members that have this decorator."""
    return [each for each in members_with(m, cls, "@") if any(made.name == name for made in decorators(m, cls, each))]


def type_of(m: Machine, cls: Term, field: str) -> Term:
    return (*stated(m, cls, f":{field}"), NONE)[0]
