"""Requests and responses, as all the frameworks have them."""

import re

from sparda import facts
from sparda.python.catalog import hook
from sparda.resolver import conditions, libraries, objects, requests, responses, rows, shapes, terms
from sparda.resolver.machine import REDIRECT, Call, Machine
from sparda.resolver.terms import CALLER, Term, const, logic, plain

_PLACES = {
    **dict.fromkeys(("headers", "META", "environ"), "header"),
    **dict.fromkeys(("cookies", "COOKIES"), "cookie"),
    **dict.fromkeys(("args", "GET", "query_params"), "query"),
    **dict.fromkeys("form POST json data body files FILES values get_json get_data stream".split(), "body"),
}
_OF_THE_ROUTE = {
    **dict.fromkeys(("path_params", "view_args"), "parameters"),
    **{name: name for name in ("method", "endpoint", "blueprint", "user")},
}
_NAMES_THE_CALLER = re.compile("user|uid|account|auth|log(ged_?)?in|admin|role|member|email|staff|^id$|^sub$", re.I)
_STATUSES = {
    REDIRECT: "redirect RedirectResponse HttpResponseRedirect HttpResponsePermanentRedirect redirect_to_login",
    400: "HttpResponseBadRequest BadRequest ValidationError ParseError SuspiciousOperation",
    401: "Unauthorized NotAuthenticated AuthenticationFailed",
    403: "HttpResponseForbidden Forbidden PermissionDenied PermissionError WebSocketException",
    404: "HttpResponseNotFound Http404 NotFound HttpResponseGone",
    405: "HttpResponseNotAllowed MethodNotAllowed",
    500: "HttpResponseServerError",
}
STATUS_OF = {name: code for code, names in _STATUSES.items() for name in names.split()}


def attribute(m: Machine, owner: Term, name: str) -> Term | None:
    if owner.kind == "request":
        if name in ("form", "POST", "json", "get_json"):
            m.frame.inputs[shapes.JSON if "json" in name else shapes.FORM] = {}
        if name in _PLACES:
            return requests.part(_PLACES[name])
        if name in _OF_THE_ROUTE:
            return requests.known(m, _OF_THE_ROUTE[name]) or (conditions.METHOD if name == "method" else None)
        if name in ("path", "path_info", "full_path"):
            return conditions.PATH
        simple = {
            "session": requests.session(),
            "type": const("http"),
            **dict.fromkeys(("_request", "scope", "url", "url_rule"), owner),
        }
        return conditions.attribute(requests.part("header"), name) if name == "authorization" else simple.get(name)
    if owner is requests.session():
        is_kept = _NAMES_THE_CALLER.search(name) or name in ("get", "pop")
        return None if is_kept else terms.make("attr", owner, name, adds=terms.DERIVED, keeps=0)
    if owner.kind == "caller" and owner.parts[0] == "caller":
        return _of_user(owner, name)
    return None


def of_state(m: Machine, state: Term, name: str) -> Term | None:
    """What nothing was seen to put into a request's state was put there by something that isn't followed."""
    if state.parts[1] != "state" or not (
        _NAMES_THE_CALLER.search(name) or re.search("tenant|org|key|scope|claims|principal", name)
    ):
        return None
    m.blind("unread-guard", f"request.state.{name}", "nothing was seen to set it")
    return terms.make("attr", state, name, adds=CALLER, keeps=0)


def _of_user(user: Term, name: str) -> Term | None:
    """Django's. A superuser counts as staff."""
    known = conditions.authenticated()
    if name in ("is_authenticated", "is_anonymous"):
        return terms.boolean(known if name == "is_authenticated" else logic.negate(known))
    if name in ("is_superuser", "is_staff"):
        flags = [
            conditions.atom(f"{user}.{each}", facts.CALLER, "truth", conditions.attribute(user, each))
            for each in ("is_superuser", name)
        ]
        return terms.boolean(logic.both(known, logic.either(*flags)))
    return terms.boolean(known) if name == "is_active" else None


@hook("starlette fastapi", "Request HTTPConnection WebSocket")
def _request(m: Machine, call: Call) -> Term:
    return requests.request()


@hook("flask_login django", "login_user login alogin")
def _sign_in(m: Machine, call: Call) -> Term | None:
    if call.callee.kind != "library":
        return None
    responses.sign_in(m)
    return terms.YES


def keep_in_session(m: Machine, name: str, value: Term) -> None:
    if _NAMES_THE_CALLER.search(name) and value.taint & terms.ROW:
        responses.sign_in(m)


@hook("builtins", "%is_request %parameter")
def _parameter(m: Machine, call: Call) -> Term:
    if call.name == "%is_request":
        return const(call.get(0).kind == "request" and bool(requests.parameter(m, "")))
    return requests.parameter(m, plain(call.get(1))) or terms.NONE


@hook("starlette", "Headers")
def _headers(m: Machine, call: Call) -> Term:
    return requests.part("header")


@hook("flask werkzeug django", "redirect redirect_to_login jsonify send_file send_from_directory")
@hook("flask django fastapi starlette", "render_template render_template_string render TemplateResponse")
def _response(m: Machine, call: Call) -> Term:
    rows.consume(m, call.values)
    is_page = "render" in call.name or call.name == "TemplateResponse"
    arguments = [each for each in call.arguments if each.kind != "request"]
    return m.new(libraries.library("page" if is_page else call.origin), arguments, call.keywords)


@hook("flask", "make_response")
def _make_response(m: Machine, call: Call) -> Term:
    given = call.arguments[0].parts if call.get(0).kind == "list" else call.arguments
    if len(given) == 1 and given[0].kind == "object":
        return given[0]
    return m.new(libraries.library("flask.Response"), given)


@hook("flask werkzeug flask_restx flask_restful flask_smorest", "abort")
def _abort(m: Machine, call: Call) -> Term:
    code = call.get(0, "code", "http_status_code", default=const(500))
    return m.throw(
        m.new(libraries.library("werkzeug.HTTPException"), [status(m, code) if code.kind == "object" else code])
    )


def _is_code(term: Term) -> bool:
    return all(type(code := plain(each)) is int and 100 <= code < 600 for each in terms.present(term))


def status(m: Machine, value: Term) -> Term:
    """Of a response or an error. It is 0 where nothing states one."""
    if value.kind == "choice":
        return terms.spread(value, lambda each: status(m, each))
    if value.kind == "list" and 1 < len(value.parts) < 4:
        return terms.spread(value.parts[1], lambda each: each if _is_code(each) else status(m, value.parts[0]))
    if value.kind not in ("object", "class", "library"):
        return const(0)
    cls, made = value if value.kind != "object" else value.parts[0], libraries.made_with(value)
    stated = [m.field(value, "status_code"), m.field(value, "status"), made.get(None, "status_code", "status", "code")]
    stated += made.arguments[:2] if cls.kind == "library" or not objects.member(m, cls.parts[0], "__init__") else []
    stated += [
        objects.member(m, cls.parts[0], name) for name in ("status_code", "status", "code") if cls.kind == "class"
    ]
    usual = const(next((STATUS_OF[name] for name in sorted(libraries.bases(cls)) if name in STATUS_OF), 0))
    for code in filter(None, stated) if plain(usual) != REDIRECT else ():
        if _is_code(code):
            return terms.spread(code, lambda each: usual if each is terms.ABSENT else each)
    return usual


def check_csrf(m: Machine, method: Term) -> None:
    is_safe = conditions.contains(terms.listing(map(const, facts.SAFE_METHODS)), method)
    m.require(
        logic.either(is_safe, conditions.atom(facts.CSRF, facts.CHECK)), libraries.library("django.PermissionDenied")
    )
