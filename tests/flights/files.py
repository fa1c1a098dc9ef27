"""The committed sample, and files that are made from it."""

import zlib
from pathlib import Path

import timeless
from timeless.flights import codec, container

SAMPLES = Path(__file__).parent / "samples"
SAMPLE = SAMPLES / "ed5942540b5a11fa99781bcf16e54ab8.flight"
STARTUP = SAMPLES / "766071f1b10797a29a0c527e344672f8.startup"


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
