"""Responses that the twin has learned. Each is taken from a flight, so each is redacted."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from sparda import documents, state
from sparda.documents import Record
from timeless.flights import model
from timeless.flights.model import Flight
from timeless.redaction import encodings

PER_ROUTE, MAX_BODY = 10, 256 * 2**10
_MAX_FILE = 512 * 2**20
_TEXT = r"(?i)\A(text/[\w.+-]+|application/([\w.-]+\+)?(json|xml))(; ?charset=[\w-]+)?\Z"


class Sample(Record, kw_only=True):
    path: str
    query: str
    status: Annotated[int, Meta(ge=200, lt=300)]
    type: Annotated[str, Meta(pattern=_TEXT)]
    body: str

    @property
    def json(self) -> Any:
        try:
            return json.loads(self.body) if "json" in self.type else None
        except (ValueError, RecursionError):
            return None


class _File(Record, kw_only=True):
    version: int
    samples: dict[str, list[Sample]]  # by a route's key, the latest first


def of_flight(flight: Flight) -> Sample | None:
    status, headers, body, is_whole = flight.response
    kind = model.header(headers, "content-type")
    if not (is_whole and 200 <= status < 300 and isinstance(body, bytes) and re.match(_TEXT, kind)):
        return None
    if model.header(headers, "content-encoding"):
        body = (encodings.inflated(body) or [b""])[0]
    if not 0 < len(body) <= MAX_BODY:
        return None
    return Sample(
        path=flight.path, query=flight.request.query, status=status, type=kind, body=body.decode(errors="replace")
    )


def load(root: Path) -> dict[str, list[Sample]]:
    file = root / state.SAMPLES
    return documents.read(file, _File, _MAX_FILE).samples if file.exists() else {}


def save(root: Path, samples: dict[str, list[Sample]]) -> None:
    state.save(root, state.SAMPLES, documents.encoded(_File(version=documents.VERSION, samples=samples)))
