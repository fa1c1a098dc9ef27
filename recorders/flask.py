"""Flask's route, and the exception that it turns into a 500 before any middleware could see it."""

from types import ModuleType
from typing import Any

from timeless import hooks, tape
from timeless.hooks import Function
from timeless.sources import key_call, operands


def _handle_exception(original: Function) -> Function:
    def handle_exception(self: Any, *args: Any, **kwargs: Any) -> Any:
        error = next((each for each in (*args, *kwargs.values()) if isinstance(each, BaseException)), None)
        if error is not None and (lane := tape.current()):
            lane.tape.crashed(error)
        return original(self, *args, **kwargs)

    return handle_exception


def install(flask: ModuleType) -> None:
    def note_route(sender: Any, **extra: Any) -> None:
        if (lane := tape.current()) and (rule := flask.request.url_rule):
            lane.tape.routed(rule.rule, flask.request.view_args or {})

    hooks.wrap_method(flask.Flask, "handle_exception", _handle_exception)
    flask.request_started.connect(note_route, weak=False)


def install_login(utils: ModuleType) -> None:
    """Flask-Login ties a session to a digest of the caller's address."""
    hooks.swap_code(utils._create_identifier, key_call("flask_login.identifier", lambda: operands({})))
