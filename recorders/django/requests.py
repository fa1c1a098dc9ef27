"""Django's route, and the exception that it turns into a 500 before any middleware could see it."""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.flights import values
from timeless.hooks import Function
from timeless.sources import muted


def _resolve(original: Function) -> Function:
    def resolve_request(self: Any, request: Any) -> Any:
        match = original(self, request)
        if lane := tape.current():
            lane.tape.routed("/" + match.route.removeprefix("^"), match.kwargs)
        return match

    return resolve_request


def _uncaught(original: Function) -> Function:
    def handle(request: Any, resolver: Any, exc_info: Any) -> Any:
        if lane := tape.current():
            lane.tape.crashed(exc_info[1])
        return original(request, resolver, exc_info)

    return handle


def install(handlers: ModuleType) -> None:
    from django.core.handlers import exception
    from django.http import HttpResponse
    from django.urls import URLResolver

    hooks.wrap_method(handlers.BaseHandler, "resolve_request", _resolve)
    hooks.swap_code(exception.handle_uncaught_exception, _uncaught)
    # The first request imports the views, which is start-up work.
    urls = vars(URLResolver)["urlconf_module"]
    urls.func = muted(urls.func)
    values.adapt(  # for cached pages
        HttpResponse,
        lambda page: {"status": page.status_code, "headers": dict(page.headers), "content": page.content},
        lambda cls, state: HttpResponse(**state),
    )
