"""The file: `TMLS`, a version byte, and one zlib stream of msgpack."""

import hashlib
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from timeless.errors import UnusableInput
from timeless.flights import codec, schema
from timeless.flights.model import Flight, Summary

MAGIC = b"TMLS"
VERSION = 1
MAX_UNPACKED = 16 * 2**20
_sha256 = hashlib.sha256  # without the recorder's hook
ID = re.compile(r"[0-9a-f]{32}")


def _id(packed: bytes) -> str:
    return _sha256(packed).hexdigest()[:32]


def pack(flight: Flight) -> tuple[str, bytes]:
    """A flight's id, and the contents of its file."""
    packed = codec.encode_prepared(schema.to_document(flight))
    # Setting up zlib's full tables takes longer than compressing a usual flight.
    bits, memory = (13, 5) if len(packed) < 16384 else (15, 8)
    stream = zlib.compressobj(2, zlib.DEFLATED, bits, memory)
    return _id(packed), MAGIC + bytes([VERSION]) + stream.compress(packed) + stream.flush()


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnusableInput:
        raise
    except OSError as error:
        raise UnusableInput(f"{path} can't be read: {error.strerror}") from None
    except zlib.error:
        raise UnusableInput(f"{path} is damaged: it doesn't unpack") from None
    except (ValueError, RecursionError) as error:
        raise UnusableInput(f"{path} is damaged: {error}") from None


def _unpacked(path: Path) -> bytes:
    with path.open("rb") as file:
        magic, version, data = (
            file.read(len(MAGIC)),
            file.read(1),
            file.read(min(os.fstat(file.fileno()).st_size, MAX_UNPACKED)),
        )
    if magic != MAGIC or not version:
        raise UnusableInput(f"{path} is not a flight" + ("" if magic else ": the file is empty"))
    if version[0] != VERSION:
        advice = ": upgrade it" * (version[0] > VERSION)
        raise UnusableInput(f"{path} has format version {version[0]}, and this Timeless reads {VERSION}{advice}")
    stream = zlib.decompressobj()
    packed = stream.decompress(data, MAX_UNPACKED + 1)
    if len(packed) > MAX_UNPACKED:
        raise UnusableInput(f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 20} MB")
    if not stream.eof or stream.unused_data:
        raise ValueError("it has bytes past its end" if stream.eof else "it is cut short")
    if ID.fullmatch(path.stem) and path.stem != _id(packed):
        raise ValueError("its contents don't give the id in its name")
    return packed


def load(path: str | os.PathLike[str]) -> Flight:
    """Read a flight. This imports nothing and runs nothing; a file that isn't one raises ValueError."""
    file = Path(path)
    with _reading(file):
        packed = _unpacked(file)
        schema.to_summary(codec.decode_first(packed, "summary"))
        return schema.to_flight(codec.decode(packed), _id(packed))


def load_summary(path: Path) -> tuple[str, Summary]:
    """A flight's id and summary, without decoding the rest."""
    with _reading(path):
        packed = _unpacked(path)
        return _id(packed), schema.to_summary(codec.decode_first(packed, "summary"))
