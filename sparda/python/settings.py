"""Settings, as Django and Flask keep them. A setting's value is unknown, and the code gives its default."""

from sparda.python import builtins, world
from sparda.resolver import libraries, objects, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, const

_DEFAULTS = {"AUTH_USER_MODEL": const("auth.User"), "WTF_CSRF_ENABLED": terms.YES, "WTF_CSRF_CHECK_DEFAULT": terms.YES}
_FLASK = "the Flask app's settings"


def _setting(name: str, stated: Term | None) -> Term:
    value = stated or _DEFAULTS.get(name, NONE)
    if value.kind == "config" or (value.kind in ("list", "dict") and value.parts):
        return value
    return builtins.setting(const(name), value) or value


def stated_for_django(m: Machine, name: str) -> Term | None:
    if not (module := world.of(m).settings):
        return None
    m.frame.reads.add(("name", module.parts[0].path, name))
    return objects.defined(m, module.parts[0], name)


def of_django(m: Machine, name: str) -> Term:
    return _setting(name, stated_for_django(m, name))


def stated_for_flask(m: Machine, name: str) -> Term | None:
    m.frame.reads.add(("flask", "", name))
    return m.fields.get(terms.make("op", _FLASK), {}).get(name) or _DEFAULTS.get(name)


def of_flask(m: Machine, name: str) -> Term:
    return _setting(name, stated_for_flask(m, name) or terms.UNKNOWN)


def is_flasks(owner: Term) -> bool:
    return libraries.origin(owner).endswith(".config") and libraries.package(owner) == "flask"


def set_for_flask(m: Machine, name: str, value: Term) -> None:
    if m.is_setting_up and name.isupper():
        m.set_field(terms.make("op", _FLASK), name, value)


def flask_method(m: Machine, call: Call) -> Term | None:
    """Of `app.config`."""
    if call.name == "get" and (name := libraries.text_of(call.get(0))):
        return _setting(name, stated_for_flask(m, name) or call.get(1, "default"))
    if call.name not in ("from_object", "from_mapping", "update") or not m.is_setting_up:
        return None

    def copy(source: Term) -> None:
        if name := libraries.text_of(source):
            module, _, member = name.replace(":", ".").rpartition(".")
            source = m.language.load(m, m.frame.scope.module, name)
            if source.kind != "module" and module:
                source = objects.attribute(m, m.language.load(m, m.frame.scope.module, module), member)
        source = objects.class_of(source) or source
        names = [*source.parts[0].scope.names] if source.kind == "module" else []
        names += (
            (name for each in source.parts[0].lineage for name in objects.members(m, each))
            if source.kind == "class"
            else ()
        )
        for name, value in (
            {name: objects.attribute(m, source, name) for name in names if name.isupper()} | terms.named(source)
        ).items():
            set_for_flask(m, name, value)

    m.over(call.get(0), copy)
    copy(terms.mapping(call.keywords))
    return NONE
