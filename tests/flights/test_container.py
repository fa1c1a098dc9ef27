"""The file: its layout, the sample of version 1, and what is refused."""

import datetime as dt
import hashlib
import pickle
import random
import shutil
import sys
import tracemalloc
import uuid
import zlib
from decimal import Decimal

import msgpack
import pytest

import timeless
from tests.flights.files import SAMPLE, SAMPLES, STARTUP, contained, document, sample, written
from tests.harness import Project, assert_verdict
from timeless.flights import codec, container
from timeless.flights.model import Failure
from timeless.flights.values import Instance

WHOLE = SAMPLE.read_bytes()


@pytest.fixture
def load(tmp_path):
    def load(data):
        (file := tmp_path / "given.flight").write_bytes(data)
        return timeless.load(file)

    return load


def after_the_summary(packed):
    return contained(b"\x82" + codec.encode("summary") + codec.encode(document()["summary"]) + b"\xa1x" + packed)


def test_the_layout_can_be_read_with_zlib_and_msgpack_alone():
    flight_id, data = container.pack(sample())
    stream = zlib.decompressobj()
    packed = stream.decompress(data[5:])
    assert (data[:5], stream.eof, stream.unused_data) == (b"TMLS\x01", True, b"")
    assert flight_id == hashlib.sha256(packed).digest()[:16].hex()
    name, summary = next(iter(msgpack.unpackb(packed).items()))
    assert name == "summary"
    assert (summary["path"], summary["status"], summary["time_ns"]) == ("/items/tea", 500, sample().time_ns)


def test_the_same_request_at_another_time_is_another_flight():
    flight = sample()
    assert container.pack(flight)[0] != container.pack(flight._replace(time_ns=flight.time_ns + 1))[0]


def test_a_flight_comes_back_as_it_was_written(tmp_path):
    cause = Failure("builtins", "OSError", "down", (1, (2, 3)), {"detail": {4: b"5"}})
    event = sample().events[-1]._replace(answer=(1, (2,)), error=Failure("app", "Error", "", cause=cause))
    flight = sample()._replace(events=(event,), gaps=("something",), facts={"sqlite": {"version": (3, 1)}})
    file = written(tmp_path, flight)
    assert timeless.load(file) == flight._replace(id=file.stem)
    assert container.load_summary(file) == (file.stem, flight.summary)


def test_the_sample_of_version_1_opens_whole():
    flight, startup = sample(), timeless.load(str(STARTUP))
    assert (flight.id, flight.method, flight.path, flight.status) == (SAMPLE.stem, "GET", "/items/tea", 500)
    assert (flight.service, flight.release, flight.request.query) == ("sample", "1.0", "size=2")
    assert (flight.process.app, flight.process.startup, flight.gaps) == ("main:app", startup.id, ())
    assert (flight.exception.type, str(flight.exception.place)) == ("DivisionByZero", "main.py:14 in app")
    item = {"price": Decimal("12.50"), "stock": {1: 0}, "since": dt.date(2024, 2, 29), "serial": 2**70}
    assert [(event.source, event.call, event.ask, event.answer) for event in flight.events] == [
        ("uuid", "uuid4", None, uuid.UUID("b89e8c04-02c9-4983-8b44-801cd281eee5")),
        ("clock", "time", None, 0x18F49FD3667B81C6),
        ("random", "below", [10, None], 8),
        ("recorded", "look_up", {"path": "/items/tea"}, item),
    ]
    assert [(event.call, event.answer) for event in startup.events] == [("currency", "EUR")]
    assert container.load_summary(SAMPLE) == (flight.id, flight.summary)


def test_the_sample_of_version_1_replays(tmp_path):
    project = Project(tmp_path, (SAMPLES / "main.py").read_text())
    shutil.copytree(SAMPLES, project.store)
    (result,) = project.replay()
    assert_verdict(result)


def test_a_loaded_flight_is_read_only():
    flight = sample()
    for record, name in ((flight, "route"), (flight.request, "body"), (flight.events[0], "answer")):
        with pytest.raises(AttributeError):
            setattr(record, name, None)
    for holder in (flight.events, flight.request.headers, flight.request.server, flight.facts):
        with pytest.raises(TypeError):
            holder[0] = None
    flight.events[-1].answer.clear()
    assert sample().events[-1].answer


def test_loading_imports_nothing_that_a_flight_names(tmp_path, monkeypatch):
    (tmp_path / "named_in_a_flight.py").write_text("class Thing(Exception): ...")
    monkeypatch.syspath_prepend(tmp_path)
    thing = Instance("dataclass", "named_in_a_flight:Thing", {"a": 1})
    event = sample().events[-1]._replace(answer=thing, error=Failure("named_in_a_flight", "Thing", ""))
    file = written(tmp_path, sample()._replace(events=(event,)))
    before = set(sys.modules)
    assert timeless.load(file).events[0].answer == thing
    assert set(sys.modules) == before


def test_fields_that_a_later_release_adds_are_passed_over(load):
    later = document() | {"new": 1}
    later["request"]["new"] = 1
    later["events"][0].append("new")
    assert load(contained(codec.encode(later)))[1:] == sample()[1:]


REFUSED = {
    "empty": (b"", "is not a flight: the file is empty"),
    "json": (b'{"summary": {}}', "is not a flight$"),
    "pickle": (pickle.dumps({}), "is not a flight$"),
    "later version": (b"TMLS\x02" + WHOLE[5:], "format version 2, and this Timeless reads 1: upgrade it"),
    "version 0": (b"TMLS\0" + WHOLE[5:], "format version 0, and this Timeless reads 1$"),
    "cut short": (WHOLE[:-1], "is damaged: it is cut short"),
    "newline added": (WHOLE + b"\n", "is damaged: it has bytes past its end"),
    "not zlib": (b"TMLS\x01plain", "is damaged: it doesn't unpack"),
    "nothing inside": (contained(b""), "is damaged: it doesn't hold msgpack"),
    "not msgpack": (contained(b"\xc1"), "is damaged: it doesn't hold msgpack"),
    "an array": (contained(b"\x90"), "doesn't begin with a summary"),
    "summary last": (contained(codec.encode({"x": 1} | document())), "doesn't begin with a summary"),
    "only a summary": (after_the_summary(b"\x01"), "lacks time_ns"),
    "deep": (after_the_summary(b"\x91" * 500 + b"\x01"), "nested too deep"),
    "very deep": (after_the_summary(b"\x91" * 10**6 + b"\x01"), "nested too deep"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_unusable_file_is_refused_with_its_name_and_the_cause(load, name):
    data, message = REFUSED[name]
    with pytest.raises(ValueError, match=rf"given\.flight.*{message}"):
        load(data)


def test_what_is_no_file_is_refused(tmp_path):
    for path in (tmp_path / "missing.flight", tmp_path):
        with pytest.raises(ValueError, match="can't be read"):
            timeless.load(path)


def test_a_file_under_the_id_of_another_is_refused(tmp_path):
    with pytest.raises(ValueError, match="don't give the id in its name"):
        timeless.load(shutil.copy(SAMPLE, tmp_path / f"{'0' * 32}.flight"))


def test_a_file_that_is_cut_anywhere_is_refused(load):
    for size in range(len(WHOLE)):
        with pytest.raises(ValueError, match=r"is not a flight|cut short"):
            load(WHOLE[:size])


def outcome(load, data):
    try:
        return load(data)
    except ValueError as error:
        return str(error)


def flipped(data, index, chance):
    return data[:index] + bytes([data[index] ^ 1 << chance.randrange(8)]) + data[index + 1 :]


def test_a_flipped_bit_never_gives_another_flight(load):
    chance, flight = random.Random(1), sample()
    for index in range(len(WHOLE)):
        result = outcome(load, flipped(WHOLE, index, chance))
        assert result == flight or "given.flight" in result  # deflate has a few bits of padding


def test_damage_under_a_sound_checksum_gives_a_flight_or_a_refusal(load):
    chance, packed = random.Random(2), zlib.decompress(WHOLE[5:])
    for index in range(len(packed)):
        result = outcome(load, contained(flipped(packed, index, chance)))
        assert "given.flight" in result if isinstance(result, str) else result.id != SAMPLE.stem


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("summary", "status"), "500", "its field status has the wrong type"),
        (("time_ns",), 2**70, "its field time_ns has the wrong type"),
        (("request", "headers"), [["name"]], "its field headers has the wrong type"),
        (("request", "interface"), "cgi", "an unknown interface"),
        (("events", 1, 4), "noon", "its event 2 has the wrong shape"),
        (("events", 0), ["uuid"], "its field events lacks call"),
    ],
)
def test_a_field_of_the_wrong_type_is_named(load, path, value, message):
    holder = changed = document()
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    with pytest.raises(ValueError, match=message):
        load(contained(codec.encode(changed)))


def test_a_file_that_unpacks_to_gigabytes_is_refused_before_it_has(load):
    stream, megabyte = zlib.compressobj(), bytes(2**20)
    first, block = (stream.compress(megabyte) + stream.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    data = b"TMLS\x01" + first + block * 4096
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="unpacks to more than the limit of 16 MB"):
            load(data)
        assert tracemalloc.get_traced_memory()[1] < 128 * 2**20
    finally:
        tracemalloc.stop()


def test_a_small_file_of_very_many_values_is_refused(load):
    row = b"\xdc\xff\xff" + b"\x01" * 0xFFFF
    with pytest.raises(ValueError, match="more than the limit of 1,048,576 values"):
        load(after_the_summary(b"\xdc\x00\x80" + row * 128))
