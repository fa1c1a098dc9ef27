"""Effects beyond the database: HTTP, mail, files and entropy. And work that is handed over, to be run later."""

import re

from sparda import facts
from sparda.logic import FALSE
from sparda.python import catalog
from sparda.python.catalog import hook
from sparda.resolver import accounts, calls, conditions, effects, libraries, terms
from sparda.resolver.machine import EFFECT, Call, Happening, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import Term, logic, plain

_CLIENTS = "requests httpx httpx2 aiohttp urllib3"
_SERVICES = frozenset(
    "stripe boto3 aioboto3 botocore twilio slack_sdk sendgrid braintree paypalrestsdk resend postmarker mailgun".split()
)
_STORES = frozenset(
    """pymongo motor beanie mongoengine redis aioredis tortoise peewee pony elasticsearch supabase prisma odmantic ormar
    piccolo gino aiosql pugsql""".split()
)
_CHANGES = re.compile(
    r"(bulk_)?(create|add|insert|update|delete|save|remove|replace"
    r"|put|upsert|drop|set|hset|lpush|rpush|incr|flush|index|find_one_and)(_|all|db|$)"
)
_ADDRESSED = ("to", "To", "cc", "Cc", "bcc", "Bcc", "recipients")
_SENDS = re.compile(r"create|modify|update|delete|cancel|capture|confirm|send|put|post|upload|publish|chat_|pay|refund")


@hook(_CLIENTS, "get post put patch delete head request stream send")
@hook("urllib", "urlopen")
def _http(m: Machine, call: Call) -> Term | None:
    if re.search(r"\.(get|post|put|patch|delete|request)\.", call.origin):
        return None  # a method of the reply
    takes_method = call.name in ("request", "stream")
    verb = (libraries.text_of(call.get(0, "method")) or "request").lower() if takes_method else call.name
    client = libraries.made_with(call.receiver)
    host = effects.host(call.get(int(takes_method), "url")) or effects.host(client.get(None, "base_url"))
    switch = call.get(
        None,
        "verify",
        "ssl",
        "verify_ssl",
        default=m.field(call.receiver, "verify") or client.get(None, "verify", default=terms.YES),
    )
    is_unverified = "_create_unverified_context" in repr(terms.listing([switch, call.get(None, "context")]))
    is_on = (
        FALSE
        if is_unverified
        else conditions.over(
            switch, lambda each: conditions.truth(each) if each.kind == "config" else int(plain(each) is not False)
        )
    )
    holds = logic.either(logic.negate(is_on), conditions.atom(facts.TLS, facts.CHECK))
    return effects.happens(m, call, facts.HTTP_CALL, verb, host, holds, verb not in ("get", "head", "urlopen"))


@hook("smtplib aiosmtplib", "sendmail send_message send")
@hook("emails flask_mail fastapi_mail", "send send_message")
@hook("django", "send_mail send_mass_mail mail_admins mail_managers send email_user")
def _mail(m: Machine, call: Call) -> Term | None:
    if call.origin.startswith("django") and "mail" not in call.origin:
        return None
    return effects.happens(m, call, facts.HTTP_CALL, "mail", "mail", is_seen=True, aim=_recipients(m, call))


def _recipients(m: Machine, call: Call) -> Term:
    found = [call.get({"send_mail": 3, "sendmail": 1}.get(call.name), "recipient_list", "to_addrs", *_ADDRESSED)]
    for message in (each for value in (call.receiver, call.get(0, "message", "msg")) for each in terms.present(value)):
        made = libraries.made_with(message)
        found.append(made.get(3 if made.origin.startswith("django") else 1 if made.name == "Message" else None))
        found += (made.keywords.get(name) or m.field(message, name) or terms.NONE for name in _ADDRESSED)
    return terms.listing(found)


def _writes_file(m: Machine, call: Call, path: Term) -> Term:
    return effects.happens(m, call, facts.FS_WRITE, call.name, "", aim=path)


@hook("builtins aiofiles io", "open")
def _open(m: Machine, call: Call) -> Term:
    if re.search("[wax+]", libraries.text_of(call.get(1, "mode")) or "r"):
        return _writes_file(m, call, call.get(0, "file"))
    return effects.happens(m, call, facts.FS_READ, "open", "")


@hook("os shutil pathlib", "remove unlink rmdir rmtree rename move copy copyfile copytree write_text write_bytes")
def _change_file(m: Machine, call: Call) -> Term | None:
    if call.origin.startswith("os.environ"):
        return None
    is_copy = call.origin.startswith("shutil.copy") and not call.get(0, "src").taint & terms.INPUT
    path = call.get(1, "dst") if is_copy else call.receiver if call.name.startswith("write") else terms.UNKNOWN
    return _writes_file(m, call, path)


@hook("pathlib", "read_text read_bytes")
def _read_file(m: Machine, call: Call) -> Term:
    return effects.happens(m, call, facts.FS_READ, call.name, "")


@hook("subprocess os", "run call check_call check_output Popen system")
def _command(m: Machine, call: Call) -> Term:
    return effects.happens(m, call, facts.FS_WRITE, "command", "")


@hook("uuid os", "uuid1 uuid4 uuid7 urandom")
@hook(
    "secrets random",
    "token_hex token_urlsafe token_bytes choice choices randbelow randint random sample shuffle uniform randrange",
)
@hook("django", "get_random_string")
def _entropy(m: Machine, call: Call) -> Term:
    drawn = libraries.opaque(call)
    m.emit(EFFECT, Happening(facts.ENTROPY, call.name, "", drawn if catalog.is_random(drawn) else None))
    return drawn


def _signs_up(call: Call) -> bool:
    """The table of a store that isn't modelled is named somewhere in the receiver, and its columns in the arguments."""
    classes = [each.parts[0] for each in terms.inside(call.receiver) if each.kind == "class"]
    tables = [each.name for each in classes] + re.findall(r"\w+", repr(call.receiver))
    columns = [*call.keywords, *(word for each in call.values for word in re.findall(r"\w+", repr(each)))]
    columns += (name for each in call.arguments for name in terms.named(each))  # a long text is cut short
    return any(accounts.is_a_sign_up(Model(each, ""), columns) for each in tables)


def of_unknown(m: Machine, call: Call) -> Term | None:
    """What the name of a method tells, where its library isn't modelled."""
    package = call.origin.partition(".")[0]
    if package in _SERVICES and not call.name[0].isupper() and call.name not in ("client", "resource"):
        return effects.happens(m, call, facts.HTTP_CALL, call.name, package, is_seen=bool(_SENDS.match(call.name)))
    if package in _STORES and _CHANGES.match(call.name):
        m.emit(
            EFFECT,
            Happening(
                facts.DB_WRITE,
                call.name,
                facts.UNKNOWN_TABLE,
                commits=True,
                signs_up=call.name.startswith(("create", "insert")) and _signs_up(call),
            ),
        )
    if call.name in ("write_text", "write_bytes", "unlink") or (
        call.name == "save" and call.receiver.taint & terms.RAW and not package
    ):
        return _writes_file(m, call, call.get(0, "dst") if call.name == "save" else call.receiver)
    return None


def handed_over(m: Machine, call: Call) -> Term | None:
    """A function of the app that is passed to a library is taken to be run by it."""
    is_callable = [each.kind in ("function", "bound", "partial", "wrapped") for each in call.arguments]
    if call.receiver.kind in ("function", "wrapped") and call.name in ("delay", "send", "apply_async"):
        if call.name == "apply_async":
            return effects.later(
                m,
                call.receiver,
                list(call.get(0, "args", default=terms.EMPTY).parts),
                terms.named(call.get(1, "kwargs")),
            )
        return effects.later(m, call.receiver, call.arguments, call.keywords)
    if "target" in call.keywords and call.name in ("Thread", "Process", "Timer"):
        return effects.later(
            m, call.keywords["target"], terms.items(call.get(None, "args")), terms.named(call.get(None, "kwargs"))
        )
    if True not in is_callable:
        return None
    function, *rest = call.arguments[is_callable.index(True) :]
    if call.name in ("run_in_threadpool", "to_thread", "run_sync", "run_in_executor"):
        return calls.call(m, function, rest, call.keywords)
    if call.name in ("add_task", "BackgroundTask", "submit", "on_commit", "enqueue", "add_job", "spawn", "call_soon"):
        return effects.later(m, function, rest, call.keywords)
    return None
