"""Takes this machine's keys out of the app's digests, as redaction took production's."""

from types import ModuleType

from recorders import hashlib as recorder
from timeless.redaction import configuration, digests
from timeless.tape import Lane


def _without_keys(lane: Lane, algorithm: str, data: bytes) -> bytes:
    names = () if lane.tape.is_startup else lane.tape.facts.get(digests.KEYED_BY, ())
    return digests.without_keys(data, configuration.values_of(names)) if names else data


def install(hashlib: ModuleType) -> None:
    recorder.install(hashlib, _without_keys)
