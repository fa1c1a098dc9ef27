"""NestJS's modules, and what its constructors are given."""

from collections.abc import Iterable, Iterator

from sparda.node import classes, world
from sparda.node.catalog import is_function, methods, option
from sparda.node.stores import declaring, relations, tables
from sparda.resolver import calls, libraries, objects, requests, terms
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NONE, Term, plain


def unwrapped(m: Machine, term: Term) -> Term:
    made = libraries.made_with(term)
    return calls.call(m, made.get(0), [], {}) if made.name == "forwardRef" else term


def modules(m: Machine, root: Term) -> Iterator[tuple[Term, Term]]:
    """Each one's class and what it declares."""
    waiting = [root]
    for module in waiting:
        cls = option(module, "module", module)
        made = classes.decorator(m, cls, "Module")
        for options in (each for each in (made and made.get(0), module) if each and each.kind == "dict"):
            yield cls, options
            found = (unwrapped(m, each) for each in listed(options, "imports"))
            waiting += dict.fromkeys(each for each in found if each not in waiting)


def listed(options: Term, name: str) -> list[Term]:
    found = terms.items(option(options, name))
    return [one for each in found for one in (terms.items(each.parts[0]) if each.kind == "splat" else [each])]


def verify_options(m: Machine, found: Iterable[tuple[Term, Term]]) -> Term:
    """What the app's `JwtModule` is told of checking tokens."""
    stated = dict[Term, Term]()
    for each in (each for _, options in found for each in listed(options, "imports")):
        if libraries.origin(each).startswith("@nestjs/jwt.JwtModule.register"):
            given = libraries.made_with(each).get(0)
            given = _provided(m, given) if "useFactory" in terms.named(given) else given
            stated |= terms.entries(option(given, "verifyOptions"))
    return terms.table(stated)


def _injected(m: Machine, declared: Term) -> Term:
    """A constant may be compared, which looks nothing up in it."""
    tokens = [each.get(0) for each in classes.calls_in(list(declared.parts[1:])) if each.name == "Inject"]
    value = option(world.of(m).nest.providers.get((*tokens, NONE)[0], NONE), "useValue")
    return value if value is not NONE else terms.make("injected", declared)


def _provided(m: Machine, provider: Term) -> Term:
    if provider.kind == "class":
        given = [_injected(m, each) for each in classes.stated(m, provider, "(__init__")]
        made = classes.instance(m, provider, given)
        for name in classes.members_with(m, provider, "@"):
            if any(each.name.startswith("Inject") for each in classes.decorators(m, provider, name)):
                own = terms.listing([classes.type_of(m, provider, name), *classes.stated(m, provider, f"@{name}")])
                m.set_field(made, name, _injected(m, own))
        return made
    named = terms.named(provider)
    if "useFactory" in named:
        return calls.call(m, named["useFactory"], [instance(m, each) for each in terms.items(named.get("inject"))], {})
    if "useClass" in named:
        return terms.spread(named["useClass"], lambda each: _provided(m, each))
    return instance(m, named["useExisting"]) if "useExisting" in named else named.get("useValue", provider)


def is_of_a_model(token: Term) -> bool:
    return token.kind == "call" and libraries.last_name(token) in ("getModelToken", "getRepositoryToken")


def _model(m: Machine, named: list[Term]) -> Term:
    own = next(filter(None, (declaring.of_class(m, each) for each in named)), None)
    return own or tables.handle(relations.nearby(m, str(plain(named[0], "(unknown)"))), "mongoose")


def instance(m: Machine, token: Term) -> Term:
    provider = world.of(m).nest.providers.get(token, token)
    if is_of_a_model(provider):
        return _model(m, [libraries.made_with(provider).get(0)])
    if provider.kind == "library":
        return (
            requests.request()
            if libraries.last_name(provider) == "REQUEST"
            else terms.make("object", provider, None, terms.EMPTY, terms.NO_KEYWORDS)
        )
    if provider.kind not in ("class", "dict"):
        return (
            token
            if token.kind in ("object", "call") or is_function(token)
            else terms.computed("missing", terms.const(f"the provider {token}"))
        )
    return m.derived(("provider", world.of(m).nest.app, provider), lambda: _provided(m, provider))


def _resolved(m: Machine, injected: Term) -> Term:
    """Only when it is used: services refer to each other in circles, and most of them are of no concern to a route."""
    token, *decorators = injected.parts[0].parts
    for made in classes.calls_in(decorators):
        if made.name in ("InjectRepository", "InjectModel"):
            return _model(m, [made.get(0), *terms.items(token)])
        token = unwrapped(m, made.get(0)) if made.name == "Inject" and made.arguments else token
    return instance(m, token)


@world.reader("injected")
def _field(m: Machine, owner: Term, name: str) -> Term:
    return objects.attribute(m, _resolved(m, owner), name)


@methods("injected")
def _called(m: Machine, call: Call) -> Term:
    return calls.call(m, _resolved(m, call.receiver), call.arguments, {})
