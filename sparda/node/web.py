"""Requests, responses and errors, as Node's frameworks have them."""

import http
import posixpath
import re
from collections.abc import Iterator

from sparda.logic import TRUE, Formula
from sparda.node import builtins, claims, classes, headers, promises, sending, world
from sparda.node.catalog import GLOBAL, hook, methods, option, snake
from sparda.resolver import conditions, libraries, lookups, notes, objects, requests, responses, rows, shapes, terms
from sparda.resolver.machine import REDIRECT, Call, Machine
from sparda.resolver.terms import ABSENT, NONE, Term, const, logic, plain

SESSION, RESPONSE = terms.lasting(requests.session()), terms.lasting(terms.make("response"))
_PLACES = {
    "headers": "header",
    "cookies": "cookie",
    "signedCookies": "cookie",
    "query": "query",
    "searchParams": "query",
}
_PLACES |= dict.fromkeys(("body", "rawBody", "file", "files"), "body")
_NAMES_THE_CALLER = re.compile("user|uid|account|auth|log(ged_?)?in|admin|role|member|email|passport", re.I)
_WORDS = {
    "ratelimitexceeded": 429,
    "unauthenticated": 401,
    "notauthenticated": 401,
    "notauthorized": 403,
    "notallowed": 400,
    "invaliddata": 400,
}
_WORDS |= {each.name.replace("_", "").lower(): each.value for each in http.HTTPStatus}
_SENDS = ("json", "jsonp", "send", "end", "render", "sendFile", "download", "write")


def code_of(name: str) -> int:
    """Of a status in any spelling: `NOT_FOUND`, `NotFoundException`, `not_found`."""
    return _WORDS.get(
        re.sub(r"[^a-z]|(?<!server)(?:exception|error)$", "", name.lower().replace("server_", "server")), 0
    )


def attribute(m: Machine, owner: Term, name: str) -> Term | None:
    if name in _PLACES:
        return requests.known(m, name) or requests.part(_PLACES[name])
    if name in ("path", "pathname", "originalUrl"):
        return requests.known(m, "path")
    if name == "url":
        return terms.make("op", "the request's URL", adds=terms.INPUT)
    return {"session": SESSION, "nextUrl": owner, "raw": owner}.get(name) or requests.known(m, name)


def parses_each_query_anew(m: Machine) -> bool:
    """As Express does from version 5 on, and so Nest from 11, so that a change of `req.query` is lost."""
    packages, folder = world.of(m).modules.packages, posixpath.dirname(m.frame.scope.module.path)
    m.frame.reads.add(("name", posixpath.join(packages.root_of(folder), "package.json"), ""))
    return packages.major(folder, "express") >= 5 or packages.major(folder, "@nestjs/platform-express") >= 11


def of_caller(owner: Term, name: str) -> Term | None:
    """A session also holds what says nothing of who calls, such as a cart."""
    if owner is SESSION and not _NAMES_THE_CALLER.search(name):
        return terms.make("attr", owner, name, adds=terms.DERIVED, keeps=0)
    return None


def _is_a_credential(term: Term) -> bool:
    return term.kind == "row" and term.parts[2] and bool(lookups.SECRET_TABLE.search(term.parts[0].table))


def of_holder(owner: Term, name: str) -> Term | None:
    """The user of the caller's token is the caller, so code that takes a token or a session is followed once."""
    is_user = owner.kind == "attr" and owner.parts[1] == "user" and _is_a_credential(owner.parts[0])
    if (is_user and not conditions.is_secret_name(name)) or (name == "user_id" and _is_a_credential(owner)):
        return conditions.attribute(requests.caller(None), name if is_user else "id")
    return None


def keep_in_session(m: Machine, name: str, value: Term) -> None:
    if _NAMES_THE_CALLER.search(name):
        claims.keep(m, name, value)
    if _NAMES_THE_CALLER.search(name) and value.taint & terms.ROW:
        responses.sign_in(m)
        notes.add(m, notes.Note(notes.HANDED, value, "session"))


@methods("request")
def _of_request(m: Machine, call: Call) -> Term | None:
    if call.name in ("json", "text", "formData", "arrayBuffer", "blob"):
        return requests.part("body")
    if call.name in ("get", "header"):
        return builtins.item(m, headers.current(m), headers.name_of(call.get(0)))
    if call.name in ("isAuthenticated", "isUnauthenticated"):
        holds = conditions.truth(m.field(call.receiver, "user") or NONE)
        return terms.boolean(holds if call.name == "isAuthenticated" else logic.negate(holds))
    return call.receiver if call.name == "clone" else None


@hook(GLOBAL, "new:URL new:Request")
@hook("next", "new:NextRequest")
def _url(m: Machine, call: Call) -> Term | None:
    is_own = call.get(0).kind == "request" or "the request's URL" in repr(call.get(0))
    return requests.request() if is_own else None


@hook("next", "headers cookies")
def _of_next(m: Machine, call: Call) -> Term:
    return headers.current(m) if call.name == "headers" else requests.part("cookie")


def response(m: Machine, body: Term, code: Term) -> Term:
    return terms.make("answer", body, code, keeps=terms.ROW | terms.SECRET)


def is_response(term: Term) -> bool:
    return term.kind == "answer"


@hook(f"{GLOBAL} next", "json new:Response new:NextResponse redirect next rewrite")
def _response(m: Machine, call: Call) -> Term | None:
    if call.origin == "next.redirect":
        return m.throw(response(m, NONE, const(REDIRECT)))
    if not re.search(r"Response(\.\w+)?$", call.origin):
        return None
    if call.name in ("next", "rewrite"):
        forwarded = option(call.get(int(call.name == "rewrite")), "request")
        return headers.onward(m, objects.attribute(m, forwarded, "headers"))
    return response(
        m, call.get(0), const(REDIRECT) if call.name == "redirect" else option(call.get(1), "status", const(200))
    )


@hook("next", "notFound unauthorized forbidden permanentRedirect")
def _interrupt(m: Machine, call: Call) -> Term:
    return m.throw(response(m, NONE, const(code_of(call.name))))


@methods("answer")
def _of_answer(m: Machine, call: Call) -> Term:
    return call.receiver.parts[0] if call.name in ("json", "text") else call.receiver


@methods("response")
def _of_response(m: Machine, call: Call) -> Term:
    if call.name in ("status", "code", "writeHead", "sendStatus"):
        m.set_field(RESPONSE, "statusCode", call.get(0))
    if call.name == "cookie":
        notes.add(m, notes.Note(notes.HANDED, call.get(1)))
    if call.name not in (*_SENDS, "sendStatus", "redirect"):
        return RESPONSE
    code = const(REDIRECT) if call.name == "redirect" else m.field(RESPONSE, "statusCode") or const(200)
    body = NONE if call.name in ("sendStatus", "redirect") else call.get(int(call.name == "render"))
    answer(m, response(m, body, terms.spread(code, lambda each: const(200) if each is ABSENT else each)))
    return terms.make("op", "sent")


def _codes(m: Machine, value: Term, depth: int = 0) -> Iterator[Term]:
    """What an error or its arguments say of a status."""
    if type(plain(value)) is int or (
        value.kind == "choice" and all(type(plain(each)) is int for each in terms.present(value))
    ):
        yield from [value] * all(400 <= plain(each) < 600 for each in terms.present(value))
    elif value.kind in ("const", "library"):
        word = re.split("[:.!]", str(plain(value)))[0] if value.kind == "const" else libraries.last_name(value)
        yield from [const(code_of(word))] * (code_of(word) >= 400)
    elif value.kind in ("dict", "list") and depth < 2:
        named = terms.named(value)
        for part in (
            value.parts
            if value.kind == "list"
            else filter(None, map(named.get, ("status", "statusCode", "code", "type")))
        ):
            yield from _codes(m, part, depth + 1)


def _of_error(m: Machine, error: Term) -> Term:
    made = libraries.made_with(error)
    stated = [m.field(error, name) for name in ("status", "statusCode", "errorCode", "code", classes.PASSED_UP)]
    found = [code for each in (*filter(None, stated), *made.arguments) for code in _codes(m, each)]
    cls = error.parts[0]
    names = [*(each.name for each in (cls.parts[0].lineage if cls.kind == "class" else ())), made.name]
    found += [const(code) for code in map(code_of, names) if code >= 400]
    found += [const(400) for each in made.arguments if type(plain(option(each, "code"))) is str]
    return terms.spread((*found, const(0))[0], lambda each: const(0) if each is ABSENT else each)


def status(m: Machine, value: Term) -> Term:
    """Of a response or an error. It is 0 where nothing states one."""
    if value.kind == "choice":
        return terms.spread(value, lambda each: status(m, each))
    if is_response(value):
        body, code = value.parts
        # A status that is worked out at run time is an error's, unless rows go with it.
        unknown = const(200 if body.taint & (terms.ROW | terms.CALLER) and not _tells_of_an_error(body) else 500)
        return terms.spread(code, lambda each: each if type(plain(each)) is int else unknown)
    is_error = value.kind == "object" or (
        value.kind == "call" and libraries.package(value) in ("http-errors", "@hapi/boom")
    )
    is_error = is_error and bool(re.search("(?i)error|exception|boom", libraries.origin(value)))
    return _of_error(m, value) if is_error else const(0)


def _tells_of_an_error(body: Term) -> bool:
    return bool({"error", "message", "errors"} & terms.named(body).keys()) or body.kind in ("attr", "op")


def of_error(m: Machine, owner: Term, name: str) -> Term | None:
    if owner.parts[0].kind == "class" and "Error" in libraries.origin(owner):
        # What its constructor set is gone once it has been thrown out of a call.
        given = next(filter(None, (terms.named(each).get(name) for each in owner.parts[2].parts)), None)
        if given:
            return given
    if name == "name" and libraries.last_name(owner) == "JsonWebTokenError":
        return terms.choose(
            conditions.atom("the token has expired"), const("TokenExpiredError"), const("JsonWebTokenError")
        )
    if name in ("status", "statusCode") and plain(code := status(m, owner), 1):
        return code
    return (
        const(libraries.last_name(owner)) if name == "name" and libraries.last_name(owner).endswith("Error") else None
    )


def _less_replaced(whole: Term) -> Term:
    """`{...post, author: name}` doesn't send the author that came with the post."""
    pairs = terms.named(whole)
    later = list(pairs)[list(pairs).index("**") + 1 :] if "**" in pairs else []
    names = [name + end for name in later if conditions.is_there(pairs[name]) == TRUE for end in ("", sending.BELOW)]
    return terms.table(terms.entries(whole) | {const("**"): builtins.without(pairs["**"], names)}) if names else whole


class _Walk(responses.Walk):
    def __init__(self, m: Machine, is_transformed: bool) -> None:
        super().__init__(m, False)
        self._sending, self._is_transformed = sending.Sending(m, is_transformed), is_transformed

    def visit(self, term: Term, formula: Formula, level: int) -> None:
        hidden, inner = set[str](), term
        while inner.kind == "op" and inner.parts[0] == builtins.WITHOUT:
            hidden, inner = hidden | {plain(each) for each in inner.parts[2].parts}, inner.parts[1]
        if inner.kind == "answer":
            return self.visit(inner.parts[0], formula, level)
        if not level or not formula or not inner.taint & terms.ROW:
            return super().visit(inner, formula, level)
        if inner.kind == "dict":
            return super().visit(_less_replaced(inner), formula, level)
        found = logic.both(formula, inner.parts[1]) if inner.kind == "query" else formula
        for name, held in self._sending.fields(inner, hidden, formula, level == 2, inner is not term):
            self.add("field", name, logic.both(found, held))
        if level < 2 or not rows.model_of(inner):
            return super().visit(inner, formula, level)
        for name, value in self._m.fields_of(inner).items():
            if (name[0] != "?" and value.kind != "const") or value.kind == "dict":
                self.visit(value, formula, level)
        return super().visit(inner, formula, 0)

    def _field(self, name: object, value: Term, formula: Formula, level: int) -> None:
        if name == "**" and value.taint & terms.ROW:
            value = builtins.without(value, [name])  # it is a copy
        if value is not NONE:
            super()._field(snake(name) if isinstance(name, str) and name != "**" else name, value, formula, level)

    def _object(self, term: Term, formula: Formula, level: int) -> None:
        if fields := {name: each for name, each in self._m.fields_of(term).items() if name[0] != "%"}:
            cls = objects.class_of(term)
            is_shaped = cls and (self._is_transformed or objects.member(self._m, cls.parts[0], "toJSON"))
            left = classes.marked(self._m, cls, "Exclude") if cls and is_shaped else []
            self.visit(
                builtins.without(terms.mapping({name.lstrip("?"): each for name, each in fields.items()}), left),
                formula,
                level,
            )
        else:
            self.visit(term.parts[2], formula, min(level, 1))

    def shape(self, shaper: shapes.Shaper, term: Term, depth: int) -> shapes.Json | None:
        if term.kind == "answer":
            body = term.parts[0]
            return {} if body.kind in ("const", "op") and body.parts[0] != builtins.WITHOUT else shaper.of(body, depth)
        if term.kind == "op" and term.parts[0] == builtins.WITHOUT:
            whole, left_out = shaper.of(term.parts[1], depth), set(map(plain, term.parts[2].parts))
            kept = {name: each for name, each in whole.get("properties", {}).items() if snake(name) not in left_out}
            return {"type": "object", "properties": kept}
        own = self._m.fields_of(term)
        if term.kind == "object":
            return shaper.record({name.lstrip("?"): each for name, each in own.items() if name[0] != "%"}, depth)
        if term.kind != "query" and (model := rows.model_of(term)):
            return shaper.row(term, model, (name for name, each in own.items() if each is NONE))
        return None


def answer(m: Machine, value: Term, is_transformed: bool = True) -> None:
    value, frame = promises.awaited(m, m.narrowed(value)), m.frame
    code = status(m, value)
    if frame.test > TRUE and all(plain(each) >= 400 or plain(each) == REDIRECT for each in terms.present(code)):
        m.refuses(code, frame.test, frame.test_line)
    responses.send(m, _Walk(m, is_transformed), value)


def failure(m: Machine, error: Term) -> Term:
    return response(m, NONE, terms.spread(status(m, error), lambda each: each if plain(each) else const(500)))


def denied(m: Machine, code: int = 401) -> Term:
    return m.new(libraries.library("HttpError"), [const(code)])


def begin(m: Machine, method: str, path: str, **more: Term) -> Term:
    """Gives the path's parameters."""
    found = terms.mapping(requests.path_parameters(re.findall(r"\{(\w+)", path)))
    requests.begin(
        m, method=conditions.METHOD if method == "ANY" else const(method), path=const(path), params=found, **more
    )
    return found


def user(m: Machine, name: str, value: Term) -> None:
    objects.store(m, requests.request(), name, value)
