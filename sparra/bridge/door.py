"""Lets no request but the health check past without the token, whatever routes there are behind it."""

import base64
import hashlib
import hmac
import re
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

PAGE = Path(__file__).with_name("dashboard.html").read_text("utf-8")


def _inline(tag: str) -> str:
    (text,) = re.findall(rf"(?s)<{tag}>(.*)</{tag}>", PAGE)
    return f"{tag}-src 'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


_HEADERS = {
    "content-security-policy": f"default-src 'none'; connect-src 'self'; {_inline('script')}; {_inline('style')}; "
    "img-src data:; frame-ancestors 'none'; form-action 'none'; base-uri 'none'",
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Door:
    def __init__(self, app: ASGIApp, digest: bytes) -> None:
        """`digest` is the token's SHA-256."""
        self._app, self._digest = app, digest

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        is_right = hmac.compare_digest(hashlib.sha256(token.strip().encode("latin-1")).digest(), self._digest)
        if (is_right and scheme.lower() == "bearer") or scope["path"] == "/health":
            return None
        challenge = {"www-authenticate": "Bearer"}
        # A browser can't send the token for a page. So this refusal is the page, which holds no data and asks for it.
        if scope["path"] == "/" and "text/html" in headers.get("accept", ""):
            return HTMLResponse(PAGE, 401, challenge)
        return JSONResponse({"error": "this needs the bridge's token, as Authorization: Bearer"}, 401, challenge)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (self._refusal(scope) or self._app)(scope, receive, sending)
