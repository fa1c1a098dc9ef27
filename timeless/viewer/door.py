"""Keeps other sites out: a page elsewhere can send requests to loopback too."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from timeless.cli import serving

_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src 'self'; form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "cache-control": "no-store",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def _is_own(headers: Headers) -> bool:
    host = headers.get("host", "")
    is_own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
    return serving.is_local(host) and is_own_origin and headers.get("sec-fetch-site", "none") in ("none", "same-origin")


class Door:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = PlainTextResponse("The viewer answers only its own pages. Enter its address in the browser.", 403)
        await (self._app if _is_own(Headers(scope=scope)) else refusal)(scope, receive, sending)
