"""Values that come from a library, which are known by their dotted names."""

from collections.abc import Iterator

from sparda.resolver import terms
from sparda.resolver.machine import Call
from sparda.resolver.terms import Term


@terms.memo
def library(name: str) -> Term:
    return terms.make("library", name)


@terms.memo
def origin(term: Term) -> str:
    """The library's dotted name that a value came from, through any objects and results."""
    kind = term.kind
    if kind == "library":
        return str(term.parts[0])
    if kind == "attr":
        return (start := origin(term.parts[0])) and f"{start}.{term.parts[1]}"
    if kind in ("call", "object", "generic"):
        return origin(term.parts[0])
    if kind == "class":
        names = (origin(base) for base in term.parts[0].foreign)
        return next((name for name in names if name.partition(".")[0] not in ("typing", "abc", "")), "")
    return origin(terms.present(term)[0]) if kind == "choice" else ""


@terms.memo
def package(term: Term) -> str:
    return origin(term).partition(".")[0]


@terms.memo
def last_name(term: Term) -> str:
    return origin(term).rpartition(".")[2]


@terms.memo
def bases(cls: Term) -> frozenset[str]:
    """The last names of the libraries' classes that this one descends from, and of the sketches'."""
    if cls.kind != "class":
        return frozenset({last_name(cls)})
    sketched = {each.name for each in cls.parts[0].lineage if each.scope.module.is_sketch}
    return frozenset(sketched | {last_name(base) for base in cls.parts[0].foreign})


def made_with(term: Term) -> Call:
    """The arguments of an object, or of a call that wasn't followed."""
    if term.kind not in ("object", "call"):
        return Call(term, [], {}, origin(term), last_name(term))
    return Call(term.parts[0], list(term.parts[-2].parts), terms.named(term.parts[-1]), origin(term), last_name(term))


def links(chain: Term) -> Iterator[Call]:
    """The calls of `a().b().c()`, the last first."""
    while chain.kind == "call":
        yield made_with(chain)
        chain = chain.parts[0].parts[0] if chain.parts[0].kind == "attr" else terms.NONE


def opaque(call: Call, adds: int = 0) -> Term:
    """The result of a call that isn't followed. A method of the caller still speaks of the caller."""
    given = terms.listing(call.arguments), terms.mapping(call.keywords)
    if call.callee.taint & terms.CALLER:
        adds |= terms.CALLER
    elif (given[0].taint | given[1].taint) & terms.CALLER:
        adds |= terms.DERIVED
    is_new = call.origin.partition(".")[0] not in ("", "json", "builtins")  # it is no longer the input itself
    return terms.make(
        "call", call.callee, *given, adds=adds, keeps=~(terms.CALLER | terms.QUERY | terms.REQUEST | terms.RAW * is_new)
    )


def text_of(term: Term | None) -> str | None:
    """Text that is known at compile time, with settings at their defaults."""
    if term is None:
        return None
    if term.kind == "config":
        return text_of(term.parts[1])
    if term.kind == "choice":
        return next((text for each in reversed(terms.present(term)) if (text := text_of(each)) is not None), None)
    if term.kind == "op" and term.parts[0] in ("text", "+"):
        pieces = [text_of(part) for part in term.parts[1:]]
        return None if None in pieces else "".join(map(str, pieces))
    value = terms.plain(term)
    return value if type(value) is str else None
