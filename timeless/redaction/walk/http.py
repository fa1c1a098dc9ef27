"""The walk through HTTP messages."""

import base64
import codecs
import functools
import hashlib
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote_plus

from timeless.flights.model import Body, Headers
from timeless.flights.values import Dropped
from timeless.redaction import documents, encodings, escapes, names
from timeless.redaction.configuration import CONFIGURED
from timeless.redaction.names import Kind
from timeless.redaction.walk.values import Side, ValueWalk, is_text

_PROTOCOL_HEADERS = re.compile(
    "content-(?:type|length|encoding|language|range)|accept.*|connection|date|cache-control|vary|allow|host|server"
    "|transfer-encoding|access-control-(?!allow-origin).*|last-modified|expires|range|sec-.*"
    "|traceparent"
)
_SCHEME = re.compile(r"(\s*(?:bearer|basic|token|jwt|api-?key|key|bot|negotiate|dpop|oauth)\s+)(\S.*)", re.I | re.S)
_is_protocol = functools.lru_cache(maxsize=512)(_PROTOCOL_HEADERS.fullmatch)


@functools.lru_cache(maxsize=64)
def _media(header: str) -> tuple[str, str, str | None]:
    content = documents.media_type(header)
    return content.get_content_subtype(), content.get_content_charset("utf-8"), content.get_boundary()


class HttpWalk(ValueWalk):
    def form(self, text: str, parent: str = "") -> str:
        if not text:
            return text
        labels = [unquote_plus(part.partition("=")[0]) for part in text.split("&")]
        of_people = "name" in labels and names.describes_a_person(labels)

        def pair(label: str, value: str) -> tuple[str, str]:
            name = unquote_plus(label)
            *within, last = re.findall(r"[^\[\]]+", name) or [""]
            kind = self.rules.kind(last, within or (parent,), of_people)
            kind = names.inherited(self.rules.kind(within[-1]), kind) if within else kind
            return (
                escapes.through(label, escapes.URL, self.key if value else self.text),
                escapes.rewritten(value, escapes.URL, lambda plain: self.text(plain, name, kind)),
            )

        return documents.pairs(text, "&", pair)

    def _cookie(self, label: str, value: str) -> tuple[str, str]:
        name = label.strip()
        kind = self.rules.kind(name)
        kind = Kind.COOKIE if kind in (None, Kind.PLAIN, Kind.CODE) else kind
        opening, inner, closing = re.fullmatch(r'(\s*"?)(.*?)("?\s*)', value, re.S).groups()  # type: ignore[union-attr]
        return (label if value else self.text(label)), opening + self.text(inner, name, kind) + closing

    def _credential(self, value: str, name: str, kind: Kind | None) -> str:
        match = _SCHEME.fullmatch(value)
        scheme, credential = match.groups() if match else ("", value)
        if scheme.strip().lower() == "basic" and re.fullmatch("(?:[A-Za-z0-9+/=]{4})+", credential):
            user, colon, password = base64.b64decode(credential + "==").decode("latin-1").partition(":")
            # Services often take their key as the user.
            user = self.text(user, "user", Kind.NAME if password and self.side is Side.GIVEN else Kind.SECRET)
            pair = user + colon + self.text(password, "password", Kind.PASSWORD)
            encoded = base64.b64encode(pair.encode("latin-1", "replace")).decode()
            return scheme + (CONFIGURED if CONFIGURED in pair else encoded)
        return scheme + self.text(credential, name, kind)

    def header(self, name: str, value: str) -> str:
        lower = name.lower()
        if _is_protocol(lower) and not (self.rules.has_names and self.rules.kind(lower) is Kind.MARKED):
            return value
        kind = self.rules.kind(lower)
        if lower == "cookie":
            return documents.pairs(value, ";", self._cookie)
        if lower == "set-cookie":
            cookie, semicolon, attributes = value.partition(";")
            return documents.pairs(cookie, ";", self._cookie) + semicolon + attributes
        return self._credential(value, lower, kind) if kind is Kind.SECRET else self.text(value, lower, kind)

    def message(self, headers: Sequence[Any], body: Any, what: str, parent: str = "") -> tuple[Headers, Any]:
        self.place = f"{what} header"
        named = {name.lower(): value for name, value in reversed(headers)}
        self.structure(named)
        new_headers = tuple([(name, self.header(name, value)) for name, value in headers])
        self.place = f"{what} body"
        if type(body) is not bytes or not body:
            return new_headers, body
        media = named.get("content-type", "")
        if named.get("content-encoding", "").strip().lower() in ("", "identity"):
            new = self._body(body, media, parent)
        elif stream := encodings.inflated(body):
            new = self._compressed(body, stream, lambda contents: self._body(contents, media, parent))
        else:
            new = self._drop(body, "a content encoding that can't be inspected")
        if type(new) is bytes and len(new) != len(body):
            sizes = {str(len(body)): str(len(new))}
            new_headers = tuple(
                (name, sizes.get(value, value) if name.lower() == "content-length" else value)
                for name, value in new_headers
            )
        return new_headers, new

    def _body(self, data: bytes, media: str, parent: str) -> Body:
        subtype, charset, boundary = _media(media)
        if boundary:
            return self._multipart(data, boundary, parent)
        if charset != "utf-8":
            try:
                text = data.decode(charset) if codecs.lookup(charset).name not in ("punycode", "idna") else ""
                new = self._text_body(text, subtype, parent)
                if text:
                    return data if new == text else new.encode(charset, "replace")
            except (LookupError, UnicodeError):
                pass  # the label is wrong, so the bytes must speak for themselves
        if is_text(data):
            text = data.decode(errors="surrogateescape")
            return self._text_body(text, subtype, parent).encode(errors="surrogateescape")
        if subtype in ("plain", "octet-stream") or data.startswith(b"\x1f\x8b"):
            return self.blob(data, parent)
        return self._drop(data, "binary data that can't be inspected")

    def _text_body(self, text: str, subtype: str, parent: str) -> str:
        # Clients give this type to any body that has none.
        if subtype == "x-www-form-urlencoded" and re.search("=[^=&]", text) and not documents.is_json(text):
            return self.form(text, parent)
        if subtype == "csv":
            self.table(text)
        return self.text(text, parent)

    def _multipart(self, data: bytes, boundary: str, parent: str) -> Body:
        parts = list(documents.multipart(data, boundary))
        of_people = names.describes_a_person(part.name for part in parts)
        edits = []
        for part in parts:
            head, content = data[slice(*part.head)], data[slice(*part.content)]
            if part.is_file:
                new = self._body(content, "" if "multipart" in part.media.lower() else part.media, part.name)
            else:
                new = self.blob(content, part.name, self.rules.kind(part.name, (parent,), of_people))
            if isinstance(new, Dropped):
                return Dropped(new.reason, len(data), new.digest and hashlib.sha256(data).digest())
            head = re.sub(rb"(?i)(filename\*?=)([^;\r\n]*)", self._filename, head)
            edits += [(*part.head, head), (*part.content, new)]
        return documents.spliced(data, edits)

    def _filename(self, match: re.Match[bytes]) -> bytes:
        return match[1] + self.text(match[2].decode(errors="surrogateescape")).encode(errors="surrogateescape")
