"""Effects beyond the database, and the calls that nothing models."""

import functools
import re

from sparda import facts
from sparda.logic import TRUE, Formula
from sparda.node import builtins, caches, catalog, chain, oauth, validators, web
from sparda.node.catalog import GLOBAL, hook, is_function, option
from sparda.resolver import calls, conditions, effects, libraries, notes, rows, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Machine
from sparda.resolver.terms import NONE, UNKNOWN, Term, logic, plain

_SERVICES = re.compile(
    r"stripe|twilio|braintree|openai|@aws-sdk/.*|aws-sdk|@slack/.*|@paypal/.*|@upstash/qstash|bullmq|bull"
)
_STORES = re.compile(
    r"mongodb|redis|ioredis|@upstash/redis|@vercel/kv|@supabase/.*|firebase-admin|@mikro-orm/.*|objection"
)
_CHANGES = re.compile(
    r"(?:bulk)?(?:create(?!\w*(?:Client|Cluster|Index)$)|insert|update|delete|save|remove|replace|upsert|findOneAnd|persist)",
    re.I,
)
_OF_A_MODEL = re.compile(r"find(?:One|All|Many|By|And|Or|First|Unique)\w*|bulkCreate|(?:delete|update)(?:One|Many)")
_SENDS = re.compile(r"create|update|del|cancel|capture|confirm|send|put|post|upload|publish|pay|refund|add|trigger")
_MAILS = re.compile(r"send(?:Batch|Bulk)?E?mails?", re.I)
_VERBS = "get post put patch delete head request"


@hook(f"{GLOBAL} undici", "fetch")
@hook("axios node-fetch got ky @nestjs/axios", f"{_VERBS} axios node-fetch got ky")
def _http(m: Machine, call: Call) -> Term | None:
    if re.search(rf"\.({_VERBS.replace(' ', '|')}|fetch)\.", call.origin):
        return None  # a method of the reply
    options, client = call.arguments[-1] if call.arguments else NONE, libraries.made_with(call.receiver).get(0)
    verb = call.name if call.name in _VERBS.split()[:-1] else libraries.text_of(option(options, "method")) or "get"
    host = effects.host(option(call.get(0), "url", call.get(0))) or effects.host(option(client, "baseURL"))
    is_off = "rejectUnauthorized=False" in "".join(
        repr(each) for value in (options, client) for each in terms.inside(value) if each.kind == "dict"
    )
    holds = TRUE if is_off else conditions.atom(facts.TLS, facts.CHECK)
    result = effects.happens(m, call, facts.HTTP_CALL, verb.lower(), host, holds, verb.lower() not in ("get", "head"))
    return oauth.reply(call, result) if verb.lower() == "post" else result


@hook("nodemailer resend @sendgrid/mail postmark @nestjs-modules/mailer", "sendMail send sendEmail")
def mail(m: Machine, call: Call) -> Term:
    notes.add(m, notes.Note(notes.MAILED, option(call.get(0), "to")))
    return effects.happens(m, call, facts.HTTP_CALL, "mail", "mail", is_seen=True, aim=option(call.get(0), "to"))


@hook("fs child_process", catalog.ANY)
def _file(m: Machine, call: Call) -> Term | None:
    name = call.name.removesuffix("Sync")
    if call.origin.count(".") > 1 + (".promises." in call.origin):
        return None
    if re.fullmatch("writeFile|appendFile|unlink|rm|rmdir|rename|copyFile|createWriteStream|exec|execFile|spawn", name):
        return effects.happens(m, call, facts.FS_WRITE, name, "", aim=call.get(0))
    return effects.happens(m, call, facts.FS_READ, name, "") if "ead" in name else None


@hook(f"{GLOBAL} crypto uuid nanoid", "random randomUUID randomBytes randomInt getRandomValues v4 v7 nanoid")
def _entropy(m: Machine, call: Call) -> Term:
    drawn = libraries.opaque(call)
    m.emit(EFFECT, Happening(facts.ENTROPY, call.name, "", None if call.name == "random" else drawn))
    return drawn


@hook(f"{GLOBAL} next @vercel/functions", "setTimeout setImmediate queueMicrotask after waitUntil")
def _later(m: Machine, call: Call) -> Term:
    return effects.later(m, call.get(0), [], {}) if is_function(call.get(0)) and not m.is_setting_up else NONE


@hook("@upstash/ratelimit @nestjs/throttler", "limit canActivate")
def _within_limits(m: Machine, call: Call) -> Term:
    return terms.mapping({"success": terms.YES, "**": UNKNOWN}) if call.name == "limit" else terms.YES


def passes(m: Machine, check: Term, role: str) -> None:
    """A library's middleware or wrapper may be a guard, and may not."""
    if not catalog.is_known(package := libraries.package(check)):
        name = libraries.origin(check) or repr(check)
        m.blind(
            "unread-guard",
            name,
            f"this {role} comes from {'a library that is not modelled' if package else 'code that is not here'}",
        )
        m.require(conditions.atom(f"{name} lets the request through", facts.UNREAD), web.denied(m, 403))


def wrapped(term: Term) -> Term | None:
    """The function that a library was given, and that what it gave back is taken to call."""
    if libraries.package(term) == "express-validator":  # whose functions check one field
        return None
    inner = (each if is_function(each) else wrapped(each) for each in reversed(libraries.made_with(term).arguments))
    return next(filter(None, inner), None) if term.kind == "call" else None


def _handlers_of(m: Machine, call: Call) -> str:
    """A digest of the files whose functions a library was given, if it answers the request with them."""
    is_handling = call.callee.kind != "library" and call.get(0).kind == "request"
    given = (each.parts[0] for each in terms.inside(call.callee) if each.kind == "function") if is_handling else ()
    files = {each.scope.module for each in given}
    m.frame.reads.update(each.whole for each in files)
    return terms.checksum("".join(sorted({each.digest for each in files}))) if files else ""


def _is_mail(call: Call) -> bool:
    fields = terms.named(call.get(0))
    is_a_letter = "to" in fields and not fields.keys().isdisjoint(("subject", "text", "html", "template"))
    return bool(_MAILS.fullmatch(call.name)) or (call.name.startswith("send") and is_a_letter)


def _note_the_caller(m: Machine, call: Call, package: str) -> None:
    """What a store or an issuer of tokens is told of the caller may be a scope."""
    if (_STORES.fullmatch(package) and not caches.is_a_store(package)) or "token" in call.name.lower():
        given = [
            pair for each in call.arguments for pair in terms.named(each).items() or [(plain(call.get(0), ""), each)]
        ]
        for name, value in given if call.name not in builtins.METHODS else ():
            own = [each for each in terms.present(value) if each.taint]
            if own and all(each.taint & terms.CALLER and each.kind == "attr" for each in own):
                m.blind(facts.TOLD, f"{package}.{call.name}({name})", "it is told who calls, which may be a scope")


def _of_unknown(m: Machine, call: Call, package: str) -> Term | None:
    """What the name of a method tells, where its library isn't modelled."""
    if _SERVICES.fullmatch(package) and call.callee.kind == "attr" and call.name not in builtins.METHODS:
        return effects.happens(m, call, facts.HTTP_CALL, call.name, package, is_seen=bool(_SENDS.match(call.name)))
    if _STORES.fullmatch(package) and _CHANGES.match(call.name):
        m.emit(EFFECT, Happening(facts.DB_WRITE, call.name, facts.UNKNOWN_TABLE, commits=True))
    if package and not catalog.is_known(package):
        m.blind("library", package, "what this library does isn't modelled", _handlers_of(m, call))
        _note_the_caller(m, call, package)
    root = call.callee
    while root.kind in ("attr", "call"):
        root = root.parts[0]
    if root.kind == "op" and root.parts[0] == "missing":
        m.blind("library", str(plain(root.parts[1])), "no file that could be read defines it")
    elif not package and not call.callee.taint & (terms.INPUT | terms.ROW | terms.CALLER):
        may_write = root.kind == "op" and _CHANGES.match(call.name) and call.name not in builtins.METHODS
        if call.callee.kind != "attr" or may_write or _OF_A_MODEL.fullmatch(call.name):
            m.blind("dynamic-callee", call.name or "a computed function", "what is called is chosen at run time")
    elif package in ("typeorm", "sequelize", "mongoose") and (_OF_A_MODEL.fullmatch(call.name) or call.name == "save"):
        m.blind("sql", call.name, "the table that it is called on isn't known")
    return mail(m, call) if package and _is_mail(call) else None


def _calls_back(m: Machine, call: Call, package: str) -> Formula:
    """A library that is also given the request's credential may check that first."""
    headers = (
        each for given in call.arguments for each in terms.inside(given, terms.HEADER) if each.taint & terms.HEADER
    )
    is_told = any(each.kind == "attr" and conditions.is_secret_name(each.parts[1]) for each in headers)
    if not (is_told and package) or catalog.is_known(package):
        return conditions.atom(f"{call.name} calls back")
    m.blind("unread-guard", call.origin, "it is given a credential, and may check that before it calls back")
    return conditions.atom(f"{call.origin} calls back", facts.UNREAD)


def unhooked(m: Machine, call: Call) -> Term:
    if m.is_setting_up:
        return libraries.opaque(call)
    is_handling = any(each.kind == "request" for each in call.arguments[:1]) and call.callee.kind in ("call", "library")
    if is_handling and len(call.arguments) == 3 and is_function(call.arguments[2]) and not wrapped(call.callee):
        passes(m, call.callee, "middleware")
        validators.run_chain(m, call.callee) if libraries.package(call.callee) == "express-validator" else None
        return calls.call(m, call.arguments[2], [], {})
    if inner := wrapped(call.callee):
        if is_handling:
            passes(m, call.callee, "wrapper")
        return calls.call(m, inner, call.arguments, {})
    if missed := caches.call(m, call, package := call.origin.partition(".")[0]):
        return missed
    found = _of_unknown(m, call, package)
    if not found and not catalog.is_known(package):
        if guessed := next(filter(None, (each(m, call) for each in catalog.LOOKALIKES)), None):
            return guessed
    rows.consume(m, call.arguments)
    result = found or libraries.opaque(call)
    if package != GLOBAL and (package or call.callee.kind != "attr"):
        m.frame.risk = m.frame.risk or (m.path, result)
    # A function of the app that is handed to a library is taken to be run by it.
    for each in call.arguments if package not in ("zod", "rxjs") else ():
        if each.kind in ("function", "bound") and not chain.is_next(each):
            runs = _calls_back(m, call, package)
            m.fork(
                (
                    (runs, functools.partial(effects.later, m, each, [UNKNOWN] * 3, {})),
                    (logic.negate(runs), lambda: None),
                )
            )
    return result
