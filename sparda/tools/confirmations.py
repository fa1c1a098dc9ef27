"""One-time tokens, each good for one exact call. They live only in this process."""

import hashlib
import json
import secrets
import time
from dataclasses import dataclass

from sparda.tools.catalog import Call, Refused

_MAX_KEPT = 1000


@dataclass
class _Offer:
    digest: bytes
    deadline: float
    is_spent: bool = False


def _digest(url: str, call: Call) -> bytes:
    what = [url, call.tool.name, call.tool.endpoint.label, call.arguments]
    return hashlib.sha256(json.dumps(what, sort_keys=True).encode()).digest()


class Confirmations:
    def __init__(self) -> None:
        self._offers: dict[str, _Offer] = {}

    def offer(self, url: str, call: Call, seconds: int) -> str:
        if len(self._offers) >= _MAX_KEPT:
            del self._offers[next(iter(self._offers))]
        self._offers[token := secrets.token_urlsafe(24)] = _Offer(_digest(url, call), time.monotonic() + seconds)
        return token

    def check(self, token: str, url: str, call: Call) -> None:
        again = "Call again without a token for a new one"
        if not (offer := self._offers.get(token)):
            raise Refused("token_unknown", f"this token wasn't given out here. {again}")
        if offer.is_spent:
            raise Refused("token_used", f"this token has been used. {again}")
        if time.monotonic() > offer.deadline:
            raise Refused("token_expired", f"this token has expired. {again}")
        if offer.digest != _digest(url, call):
            raise Refused("token_mismatch", f"this token is for a call with other arguments. {again}")

    def spend(self, token: str, url: str, call: Call) -> None:
        self.check(token, url, call)
        self._offers[token].is_spent = True
