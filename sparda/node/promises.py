"""What happens where nothing awaits a promise: it passes for true, and its refusal stops nothing."""

import re
from collections.abc import Sequence

from sparda import facts
from sparda.node.stores import declaring
from sparda.node.stores.tables import Declared
from sparda.resolver import calls, expressions, libraries, shapes, terms
from sparda.resolver.machine import CALL, EFFECT, MARK, Event, Machine
from sparda.resolver.program import Function, Scope
from sparda.resolver.statements import mark
from sparda.resolver.terms import NONE, YES, Term, logic
from sparda.summary import ASYNC

HASHERS = "bcrypt bcryptjs bcrypt-ts @node-rs/bcrypt argon2 @node-rs/argon2"
_LOOKUPS = re.compile(r"(?:@prisma/client|sequelize|typeorm)\.(?:.*\.)?(?:find\w*|count\w*|exists?)")
_SESSIONS = re.compile(
    r"(?:next|better)-auth\.(?:.*\.)?(?:auth|get(?:Server)?Session|getToken)|@clerk/nextjs\.currentUser"
    r"|@(?:auth0|kinde-oss)/.*\.(?:getSession|getUser|isAuthenticated)"
)
_CLAUSES = re.compile(r"drizzle-orm\.(?:eq|ne|[gl]te?|(?:in|notIn)Array|is(?:Not)?Null|i?like|exists|not)")
_REJECTS = re.compile(
    r"firebase-admin\..*verify(?:IdToken|SessionCookie)|"
    r"jose\.jwtVerify|@nestjs/jwt\..*verifyAsync|@nestjs/passport\..*canActivate|(?:typeorm|@prisma/client)\..*Or(?:Fail|Throw)"
)
_MAX_DEPTH = 3


def _is_always_true(callee: Term, count: int) -> bool:
    """Of the checks and lookups of libraries. One of Drizzle's conditions is an object too."""
    if callee.kind == "attr" and callee.parts[0].kind == "builder":
        return bool(re.match("exec|get", callee.parts[1]))
    origin = libraries.origin(callee)
    if callee.kind == "attr" and callee.parts[0].kind == "model":
        origin = f"sequelize.{callee.parts[1]}"
    if libraries.package(callee) in HASHERS.split() and libraries.last_name(callee) in ("compare", "verify"):
        return count < 3
    return bool(origin and any(each.fullmatch(origin) for each in (_LOOKUPS, _SESSIONS, _CLAUSES)))


def _passes_one_on(m: Machine, function: Function, this: Term | None, depth: int) -> bool:
    """Whether all that a function does is to return another's promise."""
    module = function.scope.module
    body = module.summary.body(function.body) if module.summary else ()
    if len(body) != 1 or body[0][0] != "return" or (call := body[0][2])[0] != "call":
        return False
    root = call[1]
    while root[0] == "attr":
        root = root[1]
    if root[0] != "name" or root[1][0] == "%":
        return bool(root == ("name", "%then"))
    if any(root[1] == each[0] for each in function.parameters) and not (root[1] == "this" and this):
        return False
    scope, m.frame.scope = m.frame.scope, Scope(module, function.scope, {"this": this} if this else {})
    try:
        callee = expressions.value(m, call[1])
    finally:
        m.frame.scope = scope
    return _is_always_true(callee, len(call[2])) or is_async(m, callee, depth + 1)


def is_async(m: Machine, function: Term, depth: int = 0) -> bool:
    if function.kind == "choice":
        return any(is_async(m, each, depth) for each in terms.present(function))
    if function.kind == "attr" and (owner := function.parts[0]).kind in ("row", "model"):
        group, model = "methods" if owner.kind == "row" else "statics", owner.parts[0]
        own = isinstance(model, Declared) and declaring.own_member(m, model, group, function.parts[1])
        function = own or function
    this = function.parts[1] if function.kind == "bound" else None
    while function.kind in ("bound", "partial"):
        function = function.parts[0]
    if function.kind != "function":
        is_of_a_model = function.kind == "attr" and function.parts[0].kind == "model"
        return bool(_REJECTS.fullmatch(f"typeorm.{function.parts[1]}" if is_of_a_model else libraries.origin(function)))
    if function.parts[0].body[2].startswith(ASYNC):
        return True
    return depth < _MAX_DEPTH and not m.is_setting_up and _passes_one_on(m, function.parts[0], this, depth)


def awaited(m: Machine, value: Term = NONE, *_: Term) -> Term:
    """A query builder runs when it is awaited."""
    if any(each.kind == "builder" for each in terms.present(value)):
        return m.over(value, lambda each: calls.method(m, each, "execute", [], {}) if each.kind == "builder" else each)
    return value


def as_test(m: Machine, value: Term, callee: Term = NONE) -> Term:
    """A promise is true, and so is an empty array or object. `callee` gave the value, with no `await`."""
    if callee is YES or is_async(m, callee) or any(_is_always_true(each, 0) for each in terms.present(callee)):
        return YES
    return terms.spread(value, lambda each: YES if each.kind in ("list", "dict", "query") else each)


def unawaited(m: Machine, callee: Term, arguments: Sequence[Term], is_test: bool = True) -> Term:
    if not is_async(m, callee):
        if callee.kind == "attr" and callee.taint & terms.INPUT:
            shapes.note_call(m, callee.parts[0], callee.parts[1], list(arguments))
        found = calls.call(m, callee, list(arguments), {})
        return YES if is_test and callee.kind != "native" and _is_always_true(callee, len(arguments)) else found
    path, raised = m.path, len(m.frame.raises)
    found = calls.call(m, callee, list(arguments), {})
    m.join([*m.frame.raises[raised:], *[m.exit()] * bool(m.path)] or [m.exit()])
    del m.frame.raises[raised:]
    m.path = path
    return YES if is_test else found


def moment(m: Machine) -> Term:
    return terms.const((m.path, len(m.frame.events)))


def _writes(event: Event, seen: set[object]) -> bool:
    if event.kind == CALL and event.data not in seen:
        seen.add(event.data)
        return any(_writes(each, seen) for each in event.data.events)
    return event.kind == EFFECT and event.data.kind in facts.WRITES


def batched(m: Machine, since: Term, until: Term, value: Term) -> Term:
    """Prisma's queries wait for the `$transaction` that lists them. They were made between these lines."""
    events, first = m.frame.events, len(m.frame.events)
    while first and (last := events[first - 1]).kind != MARK:
        if last.at and not terms.plain(since) <= last.at.line <= terms.plain(until):
            break
        first -= 1
    events.insert(first, mark(m, "begin"))
    events.append(mark(m, "end"))
    return value


def beside(m: Machine, start: Term, own_start: Term, value: Term) -> Term:
    """An item of `Promise.all` writes whether or not those before it refuse."""
    value = awaited(m, value)
    (path, _), (own_path, first), events = terms.plain(start), terms.plain(own_start), m.frame.events
    if own_path != path:
        since = logic.support(own_path) - logic.support(path)
        events[first:] = [
            each._replace(condition=logic.exists(each.condition, since)) if _writes(each, set()) else each
            for each in events[first:]
        ]
    return value
