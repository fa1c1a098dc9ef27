"""Rewrites text that is wrapped in base64 or hex, and bodies that are compressed."""

import base64
import binascii
import re
import zlib

from timeless.redaction import words
from timeless.redaction.escapes import Rewrite

MAX_INFLATED = 8 * 2**20
_RUN = re.compile(r"[A-Za-z0-9+/_-]{10,}={0,2}")
_HEX = re.compile(r"(?:[2-7c-fC-F][0-9a-fA-F])(?:[0-9a-fA-F]{2}){7,}")
# Base64 of text has letters of both cases. Values too short to be sure of that are spelt out in advance.
MIN_DECODED = 12
_MIXED = re.compile(r"[A-Z](?:(?<=[a-z].)|[0-9+/_-]{0,8}[a-z][A-Za-z0-9+/_-]{2})")
_TITLED = re.compile("(?:[A-Z]?[a-z]{2,}|[0-9]+)(?:[/_-](?:[A-Z]?[a-z]{2,}|[0-9]+))*")
_HEX_RUN = re.compile("[0-9a-fA-F]{16,}")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")
_TO_STANDARD = str.maketrans("-_", "+/")


def may_wrap(text: str) -> bool:
    if len(text) < 10:
        return False
    if b"hhhhhhhhhhhhhhhh" in text.encode("ascii", "replace").translate(words.HEX_CLASSES):
        if any(_readable(bytes.fromhex(run[: len(run) & ~1])) for run in _HEX_RUN.findall(text)):
            return True
    if not _MIXED.search(text):
        return False
    return any(_MIXED.search(run) and not _TITLED.fullmatch(run) for run in _RUN.findall(text))


def _readable(data: bytes) -> str | None:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return None if _CONTROL.search(text) else text


def _hex(run: str, rewrite: Rewrite) -> str | None:
    text = _readable(bytes.fromhex(run)) if _HEX.fullmatch(run) else None
    if text is None:
        return None
    new = rewrite(text)
    digits = new.encode(errors="replace").hex()
    return run if new == text else digits.upper() if run.isupper() else digits


def _from_base64(run: str) -> str | None:
    try:
        return _readable(binascii.a2b_base64(run.translate(_TO_STANDARD) + "=="))
    except ValueError:
        return None


def is_document(run: str) -> bool:
    """Whether this is JSON in base64, which is redacted from the inside."""
    return (_from_base64(run) or "").startswith(("{", "["))


def _base64(run: str, rewrite: Rewrite) -> str | None:
    text = _from_base64(run)
    if text is None:
        return None
    new = rewrite(text)
    if new == text:
        return run
    padded = run.endswith("=") or len(run) % 4 == 0
    # Where no character tells the two alphabets apart, padding is the best hint.
    standard = "+" in run or "/" in run or (padded and "-" not in run and "_" not in run)
    encoded = (base64.b64encode if standard else base64.urlsafe_b64encode)(new.encode(errors="replace")).decode()
    bare = run.rstrip("=")
    if len(encoded.rstrip("=")) == len(bare):
        return encoded.rstrip("=") + run[len(bare) :]
    return encoded if padded else encoded.rstrip("=")


def _run(run: str, rewrite: Rewrite, separators: tuple[str, ...] = ("/", "_", "-")) -> str:
    if not may_wrap(run):
        return run
    if (new := _hex(run, rewrite) or _base64(run, rewrite)) is not None:
        return new
    for inner in dict.fromkeys((run.lstrip("/_-"), run.strip("/_-="))):  # padding tells the alphabet
        if inner != run and (changed := _run(inner, rewrite, ())) != inner:
            return run.replace(inner, changed, 1)
    # It may be one segment of a path, or follow a prefix such as `cursor_`.
    for index, separator in enumerate(separators):
        if separator in run:
            return separator.join(_run(part, rewrite, separators[index + 1 :]) for part in run.split(separator))
    return run


def within(text: str, original: str, rewrite: Rewrite) -> str:
    """Rewrites what the encoded runs of a text say, except those that have changed since `original`."""
    if len(text) < 10:
        return text
    if text is original:
        return _RUN.sub(lambda match: _run(match[0], rewrite), text)
    untouched = set(_RUN.findall(original))
    return _RUN.sub(lambda match: _run(match[0], rewrite) if match[0] in untouched else match[0], text)


def inflated(data: bytes) -> tuple[bytes, int, bool] | None:
    """A gzip, zlib or raw deflate stream's contents, its `wbits`, and whether it was whole."""
    for bits in (31, 15, -15):
        stream = zlib.decompressobj(bits)
        try:
            contents = stream.decompress(data, MAX_INFLATED)
        except zlib.error:
            continue
        return None if stream.unconsumed_tail or stream.unused_data else (contents, bits, stream.eof)
    return None


def deflated(contents: bytes, bits: int, whole: bool) -> bytes:
    stream = zlib.compressobj(wbits=bits)
    return stream.compress(contents) + stream.flush(zlib.Z_FINISH if whole else zlib.Z_SYNC_FLUSH)
