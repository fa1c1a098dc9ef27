"""Answers smtplib from the flight."""

from types import ModuleType
from typing import Any

from recorders import smtplib as recorder
from timeless import hooks
from timeless.hooks import Function
from virtualizers.stubs import inert, skip


def _init(original: Function) -> Function:
    def init(self: Any, host: str = "", port: int = 0, local_hostname: Any = None, *args: Any, **kwargs: Any) -> None:
        original(self, host, port, local_hostname or "localhost", *args, **kwargs)  # or it would ask DNS

    return init


def install(smtplib: ModuleType) -> None:
    hooks.wrap_method(smtplib.SMTP, "__init__", _init)
    inert(smtplib.SMTP, recorder.STEPS, recorder.READY)
    inert(smtplib.SMTP, "sendmail", {})
    skip(smtplib.SMTP, recorder.CHATTER, (250, b""))
    skip(smtplib.SMTP, "docmd quit", (221, b""))
    skip(smtplib.SMTP, "has_extn", True)
    recorder.install(smtplib)
