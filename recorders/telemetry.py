"""Logs and traces that are sent from inside a request stay off its tape."""

from types import ModuleType

from timeless import hooks
from timeless.sources import muted

_SENDERS = {
    "logging.handlers": {"HTTPHandler": "emit", "SMTPHandler": "emit"},
    "django.utils.log": {"AdminEmailHandler": "emit"},
    "opentelemetry.sdk.trace.export": {"SimpleSpanProcessor": "on_end"},
}


def install(module: ModuleType) -> None:
    for name, method in _SENDERS[module.__name__].items():
        hooks.wrap_method(getattr(module, name), method, muted)
