"""What HTTP clients have in common: the question, and bodies that come in chunks."""

import re
from collections.abc import Iterable
from typing import Any

# These differ from one machine or library version to the next, and the app doesn't choose them.
_INCIDENTAL = re.compile(
    "host|connection|content-length|transfer-encoding|accept-encoding|user-agent|traceparent|tracestate|baggage"
    "|sentry-trace|b3|newrelic|x-(?:b3|datadog|stainless)-.*|x-amzn-trace-id|expect|amz-sdk-.*"
    "|x-amz-(?:date|security-token|content-sha256|decoded-content-length)"
)
# A checksum of the real body would fail on the redacted one, and would confirm a guess at it.
_CHECKSUM = re.compile("content-md5|x-amz-crc32|x-amz-checksum-(?:crc|sha|md5|xxhash).*", re.I)
_SIZE = re.compile(rb"([0-9a-fA-F]{1,16})[^\r\n]*\r?\n")


def _text(value: Any) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def headers(pairs: Iterable[Any]) -> list[list[str]]:
    return [[_text(name), _text(value)] for name, value in pairs if not _CHECKSUM.fullmatch(_text(name))]


def question(method: str, origin: str, target: str, pairs: Iterable[Any], body: bytes | None) -> dict[str, Any]:
    """`body` is None for a streamed one that was never sent to its end."""
    path, _, query = target.partition("?")
    chosen = [
        [name.lower(), value]
        for name, value in headers(pairs)
        if not _INCIDENTAL.fullmatch(name.lower()) and not value.startswith("AWS4-")
    ]
    ask = {"method": method, "origin": origin, "path": path, "query": query, "headers": chosen, "body": None}
    return with_body(ask, body)


def with_body(ask: dict[str, Any], body: bytes | None) -> dict[str, Any]:
    framing = ["content-encoding", "aws-chunked"]  # which ends in a checksum
    if body and framing in ask["headers"]:
        ask["headers"].remove(framing)
        body = unchunked(body)[0]
    ask["body"] = body
    return ask


def unchunked(raw: bytes) -> tuple[bytes, list[int]]:
    """A chunked body as far as it goes, and the size that each chunk announced."""
    sizes: list[int] = []
    parts, position = [], 0
    while (not sizes or sizes[-1]) and (line := _SIZE.match(raw, position)):
        sizes.append(int(line[1], 16))
        parts.append(raw[line.end() : line.end() + sizes[-1]])
        position = line.end() + sizes[-1] + 2
    return b"".join(parts), sizes


def joined(answer: dict[str, Any]) -> dict[str, Any]:
    return answer | {"body": b"".join(answer["body"])}
