"""smtplib. A message is stored as its headers and decoded parts, in which redaction can read."""

import email
import email.policy
from types import ModuleType
from typing import Any

from timeless import hooks
from timeless.flights.model import MAIL
from timeless.sources import muted, nothing, source

READY = (220, b"")
STEPS, CHATTER = "connect starttls login", "docmd ehlo ehlo_or_helo_if_needed helo noop quit rset"
# These hold the machine's name, the process's id, or how the parts are wrapped.
_INCIDENTAL = (
    "message-id",
    "date",
    "dkim-signature",
    "mime-version",
    "content-type",
    "content-transfer-encoding",
)


def _part(part: Any) -> dict[str, Any]:
    content = part.get_content() if part.get_content_maintype() == "text" else part.get_payload(decode=True)
    return {"type": part.get_content_type(), "file": part.get_filename(), "content": content}


def _message(self: Any, from_addr: str, to_addrs: Any, msg: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
    message = email.message_from_bytes(msg.encode() if isinstance(msg, str) else msg, policy=email.policy.default)
    return {
        "from": from_addr,
        "to": [to_addrs] if isinstance(to_addrs, str) else list(to_addrs),
        "headers": [[name, str(value)] for name, value in message.items() if name.lower() not in _INCIDENTAL],
        "parts": [_part(part) for part in message.walk() if not part.is_multipart()],
    }


def install(smtplib: ModuleType) -> None:
    for step in STEPS.split():  # their arguments come from configuration
        hooks.wrap_method(smtplib.SMTP, step, source(MAIL, step, nothing, nothing, lambda *args, **kwargs: READY))
    hooks.wrap_method(smtplib.SMTP, "sendmail", source(MAIL, "sendmail", _message))
    hooks.wrap_methods(smtplib.SMTP, CHATTER, muted)
