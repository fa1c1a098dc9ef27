"""What a sketch can't say in Python. It imports these from `sparda`."""

from sparda import facts
from sparda.python import dynamic, exposure, models, records, settings, web, world
from sparda.python.catalog import hook
from sparda.resolver import conditions, folding, libraries, objects, requests, statements, terms, verifying
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const, plain


def dotted(m: Machine, name: str) -> Term:
    """What `package.module.name` means. A sketch looks from where the settings are."""
    module, _, member = name.rpartition(".")
    stating, importer = world.of(m).settings, m.frame.scope.module
    importer = stating.parts[0] if stating and importer.is_sketch else importer
    return objects.attribute(m, m.language.load(m, importer, module), member) if module else terms.UNKNOWN


def user_model(m: Machine) -> Term:
    return m.derived(
        "user model",
        lambda: (
            models.named(m, None, settings.of_django(m, "AUTH_USER_MODEL"))
            or objects.attribute(m, libraries.library("django"), "User")
        ),
    )


@hook("sparda django", "get_user_model")
def _user_model(m: Machine, call: Call) -> Term:
    return (
        user_model(m)
        if not m.is_setting_up
        else models.named(m, None, settings.of_django(m, "AUTH_USER_MODEL")) or terms.UNKNOWN
    )


@hook("sparda django werkzeug", "import_string")
def _import_string(m: Machine, call: Call) -> Term | None:
    value = call.get(0)
    return (
        dotted(m, name.replace(":", "."))
        if (name := libraries.text_of(value))
        else value
        if value.kind == "class"
        else None
    )


@hook("importlib builtins", "import_module __import__")
def _import_module(m: Machine, call: Call) -> Term:
    """A name with one unknown part may be any module that fits."""
    importer, package = m.frame.scope.module, libraries.text_of(call.get(1, "package")) or ""

    def load(name: Term) -> Term:
        pieces = [
            libraries.text_of(each)
            for each in (name.parts[1:] if name.kind == "op" and name.parts[0] == "text" else [name])
        ]
        start = (package if str(pieces[0]).startswith(".") else "") + (pieces[0] or "")
        if None not in pieces:
            return m.language.load(m, importer, start + "".join(map(str, pieces[1:])))
        fitting = (
            world.of(m).modules.matching(importer.path, start, "".join(map(str, pieces[2:])))
            if m.is_setting_up and start and pieces.count(None) == 1
            else []
        )
        options = [(conditions.atom(f"the module is {each}"), m.language.load(m, importer, each)) for each in fitting]
        return terms.among(options) if options else terms.computed("a module", name)

    return m.over(call.get(0, "name"), load)


@hook("sparda", "setting")
def _setting(m: Machine, call: Call) -> Term:
    return settings.stated_for_django(m, plain(call.get(0))) or call.get(1)


@hook("sparda", "switch")
def _switch(m: Machine, call: Call) -> Term:
    """A switch of a Flask extension, as the code leaves it."""
    stated = folding.default_of(settings.stated_for_flask(m, plain(call.get(0))) or terms.UNKNOWN)
    return stated if stated.kind in ("const", "list") else call.get(1)


@hook("sparda", "the_request the_session the_claims the_user unknown")
def _given(m: Machine, call: Call) -> Term:
    if call.name == "the_user":
        return requests.caller(models.model(m, user_model(m)))
    return {"the_request": requests.request(), "the_session": requests.session(), "the_claims": verifying.claims()}.get(
        call.name
    ) or terms.computed("unknown", *call.arguments)


@hook("sparda", "live")
def _live(m: Machine, call: Call) -> Term:
    return terms.make("live", call.get(0))


@hook("sparda", "authenticated checked")
def _test(m: Machine, call: Call) -> Term:
    return terms.boolean(
        conditions.authenticated() if call.name == "authenticated" else conditions.atom(plain(call.get(0)), facts.CHECK)
    )


@hook("sparda", "check_csrf")
def _check_csrf(m: Machine, call: Call) -> Term:
    web.check_csrf(m, objects.attribute(m, requests.request(), "method"))
    return NONE


@hook("sparda", "password_matches")
def _password_matches(m: Machine, call: Call) -> Term:
    return terms.boolean(verifying.password_matches(m, call.get(0)))


@hook("sparda", "well_formed")
def _well_formed(m: Machine, call: Call) -> Term:
    return terms.boolean(conditions.atom("the input is well formed"))


@hook("sparda", "validated")
def _validated(m: Machine, call: Call) -> Term:
    return records.validated(call.get(0))


@hook("sparda", "store")
def _store(m: Machine, call: Call) -> Term:
    values = call.get(1)
    for name, value in (terms.named(values) if values.kind == "dict" else {"**": values}).items():
        objects.store(m, call.get(0), name, value)
    return NONE


@hook("sparda", "mark")
def _mark(m: Machine, call: Call) -> Term:
    m.frame.events.append(statements.mark(m, plain(call.get(0))))
    return NONE


@hook("sparda", "respond")
def _respond(m: Machine, call: Call) -> Term:
    return exposure.respond(m, call.get(0))


@hook("sparda", "is_foreign")
def _is_foreign(m: Machine, call: Call) -> Term:
    return terms.spread(
        call.get(0), lambda each: const(each.kind not in ("class", "function") and not objects.class_of(each))
    )


@hook("sparda", "accepts")
def _accepts(m: Machine, call: Call) -> Term:
    """Whether a class has this method, and the method takes these keywords."""
    method = objects.member(m, call.get(0).parts[0], plain(call.get(1))) if call.get(0).kind == "class" else None
    if not method or method.kind != "function":
        return const(bool(method))
    names = {"**" if stars == 2 else name for name, stars, _, _ in method.parts[0].parameters}
    return const("**" in names or terms.named(call.get(2)).keys() - {"**"} <= names)


@hook("sparda", "is_of_a_library")
def _is_of_a_library(m: Machine, call: Call) -> Term:
    return terms.spread(call.get(0), lambda each: const(each.kind == "attr" and bool(libraries.origin(each))))


@hook("sparda", "passes")
def _passes(m: Machine, call: Call) -> Term:
    dynamic.passes(m, call.get(0), plain(call.get(1)))
    return terms.YES


@hook("sparda", "members")
def _members(m: Machine, call: Call) -> Term:
    """The app's members of an object's class whose names start so, without that start."""
    cls, start = objects.class_of(call.get(0)), plain(call.get(1))
    lineage = [each for each in cls.parts[0].lineage if not each.scope.module.is_sketch] if cls else []
    found = objects.all_members(m, lineage)
    return terms.mapping({name.removeprefix(start): value for name, value in found.items() if name.startswith(start)})
