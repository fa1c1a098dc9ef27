"""The committed sample, and files that are made from it."""

import zlib
from pathlib import Path

import timeless
from timeless.flights import codec, container

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = SAMPLES / "1a761c01966f71f8702cc27c7d3707c0.flight"
STARTUP = SAMPLES / "d6ec38287083ceae26a6df0f706972d0.startup"


def sample():
    return timeless.load(SAMPLE)


def document():
    return codec.decode(zlib.decompress(SAMPLE.read_bytes()[5:]))


def contained(packed):
    return b"TMLS\x01" + zlib.compress(packed, 1)


def written(folder, flight):
    flight_id, data = container.pack(flight)
    folder.mkdir(parents=True, exist_ok=True)
    (file := folder / f"{flight_id}.flight").write_bytes(data)
    return file
