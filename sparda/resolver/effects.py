"""Effects beyond the database, whichever library has them."""

from urllib.parse import urlsplit

from sparda.logic import TRUE, Formula
from sparda.resolver import calls, libraries, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Machine
from sparda.resolver.statements import mark
from sparda.resolver.terms import Term


def happens(
    m: Machine,
    call: Call,
    kind: str,
    op: str,
    target: str,
    holds: Formula = TRUE,
    is_seen: bool = False,
    aim: Term | None = None,
) -> Term:
    """`aim` is a file's path, or a mail's recipients."""
    m.emit(EFFECT, Happening(kind, op, target, aim, observable=is_seen), holds)
    result = libraries.opaque(call)
    m.frame.risk = m.frame.risk or (m.path, result)
    return result


def host(url: Term) -> str:
    start = url.parts[1] if url.kind == "op" and url.parts[0] in ("text", "+") else url
    if start.kind == "config":
        return f"config.{start.parts[0]}"
    try:
        return urlsplit(libraries.text_of(start) or "").hostname or ""
    except ValueError:
        return ""


def later(m: Machine, function: Term, arguments: list[Term], keywords: dict[str, Term]) -> Term:
    """Its effects are the route's, and its failure doesn't stop the route."""
    frame, path, raised = m.frame, m.path, len(m.frame.raises)
    frame.events.append(mark(m, "later"))
    was_deferred, m.is_deferred = m.is_deferred, True
    calls.call(m, function, arguments, keywords)
    m.is_deferred = was_deferred
    frame.events.append(mark(m, "now"))
    m.path = path
    del frame.raises[raised:]
    return terms.computed("task")
