"""Decides what becomes of each call of an app's tool. It knows nothing of MCP."""

import json
import time
from pathlib import Path
from typing import Any, Literal

from sparda.tools import backend, client, journal, manifest, readback
from sparda.tools.backend import Backend
from sparda.tools.catalog import BODY, TOKEN, Call, Json, Refused
from sparda.tools.client import Client, Reply, Unanswered
from sparda.tools.confirmations import Confirmations
from sparda.tools.journal import Line
from sparda.tools.remedies import Remedies
from timeless.errors import UnusableInput

MAX_SHOWN = 50_000  # characters of a response


class Gateway:
    """One thread at a time may use it."""

    def __init__(self, root: Path) -> None:
        self.root, self.client, self.remedies = root, Client(root), Remedies(root)
        self.backend = backend.of(root, manifest.load(root))
        self.secrets = client.secret_parts(self.client.credentials)
        self._confirmations, self._fault = Confirmations(), ""

    def refresh(self) -> Backend:
        """The code may have begun to write since the last call, or the user may have taken a leave back."""
        try:
            settings, self._fault = manifest.load(self.root), ""
        except UnusableInput as problem:
            settings, self._fault = self.backend.settings, str(problem)
        self.backend = backend.of(self.root, settings, self.backend)
        return self.backend

    def prepare(self, name: str, arguments: Json) -> tuple[Call, str]:
        """Gives the call, with its token if it has a valid one."""
        if not (tool := self.refresh().tools.get(name)):
            raise Refused("unknown", "there is no such tool: `sparda doctor --app` says if one has gone stale")
        if tool.writes and self._fault:
            raise Refused("disabled", f"writes are off until this is corrected: {self._fault}")
        if not tool.is_enabled:
            how = f"set tools.{name}.enabled to true in {manifest.NAME}"
            if tool.entry.enabled:
                raise Refused(
                    "disabled", f"this route now {tool.endpoint.writes}. The user can run `sparda init`, and {how}"
                )
            raise Refused("disabled", f"this {'write' if tool.writes else 'tool'} is off. Only the user can {how}")
        token = arguments.get(TOKEN) if tool.writes else None
        call = tool.call(
            {key: each for key, each in arguments.items() if key != TOKEN or not tool.writes}, self.backend.table
        )
        if token:
            self._confirmations.check(str(token), self.backend.settings.url, call)
        return call, str(token or "")

    def refusal(self, name: str, refused: Refused) -> Json:
        if tool := self.backend.tools.get(name):
            journal.add(self.root, Line(name, "write" if tool.writes else "read", "refused", detail=refused.reason))
        return {"status": "refused", "reason": refused.reason, "message": str(refused)}

    def preview(self, call: Call) -> Json:
        endpoint = call.tool.endpoint
        shown = {"method": endpoint.method, "url": self.backend.settings.url + call.target, "does": endpoint.writes}
        headers = {name: value for name, value in call.headers.items() if name != "content-type"}
        return shown | ({"headers": headers} if headers else {}) | ({BODY: call.arguments[BODY]} if call.body else {})

    def offer(self, call: Call) -> Json:
        settings = self.backend.settings
        journal.add(self.root, Line(call.tool.name, "write", "awaiting_confirmation"))
        return {
            "status": "awaiting_confirmation",
            "message": f"Nothing was done yet. If the user agrees to the preview, repeat this call with {TOKEN}.",
            "preview": self.preview(call),
            TOKEN: self._confirmations.offer(settings.url, call, settings.confirm_seconds),
            "expires_in_seconds": settings.confirm_seconds,
        }

    def spend(self, call: Call, token: str) -> None:
        self._confirmations.spend(token, self.backend.settings.url, call)

    def _shown(self, reply: Reply) -> Json:
        for secret in self.secrets:  # the app may echo one
            reply = reply._replace(text=reply.text.replace(secret, "…"), location=reply.location.replace(secret, "…"))
        data: Any = reply.data
        is_cut = reply.is_cut or len(json.dumps(data, ensure_ascii=False)) > MAX_SHOWN
        more = {"location": reply.location, "truncated": is_cut, "simulated": reply.is_simulated}
        shown = {"http_status": reply.status, "data": reply.text[:MAX_SHOWN] if is_cut else data}
        return shown | {name: value for name, value in more.items() if value}

    def _send(self, call: Call, kind: Literal["read", "write", "read_back"]) -> tuple[Reply, Line]:
        began = time.monotonic()
        try:
            reply = self.client.send(self.backend.settings, call)
        except Unanswered:
            journal.add(self.root, Line(call.tool.name, kind, "unanswered"))
            raise
        ms = round(1000 * (time.monotonic() - began), 1)
        line = Line(
            call.tool.name,
            kind,
            "ok" if reply.is_ok else "redirected" if reply.status < 400 else "failed",
            reply.status,
            ms,
        )
        line.detail = "simulated" * reply.is_simulated
        return reply, line

    def _read_back(self, call: Call) -> Reply:
        reply, line = self._send(call, "read_back")
        journal.add(self.root, line)
        return reply

    def perform(self, call: Call) -> Json:
        try:
            reply, line = self._send(call, "write" if call.tool.writes else "read")
        except Unanswered as problem:
            doubt = ". The write may have happened: read before you repeat it" * (problem.was_sent and call.tool.writes)
            return {"status": "unanswered", "message": f"{problem}{doubt}"}
        result = {"status": line.outcome} | self._shown(reply)
        if call.tool.writes and (reply.is_ok or reply.status in (302, 303)):
            proof, read = readback.proof(self.backend, call, reply, self._read_back)
            result["read_back"], line.detail = (
                proof | (self._shown(read) if read else {}),
                line.detail or proof["verdict"],
            )
        journal.add(self.root, line)
        remedy = "" if reply.is_simulated else self.remedies.after(call, reply.status)
        return result | ({"remedy": remedy} if remedy else {})
