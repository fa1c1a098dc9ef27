"""The folder of flights."""

import shutil

import pytest

from tests.flights.files import SAMPLE, STARTUP, sample, written
from timeless.errors import UnusableInput
from timeless.flights.store import Store


def test_the_folder_is_made_by_the_first_write(tmp_path):
    store = Store(tmp_path / "a" / "b")
    assert store.listing() == ([], [])
    assert not store.folder.exists()
    store.write("x.flight", b"data")
    assert {file.name: file.read_bytes() for file in store.folder.iterdir()} == {"x.flight": b"data"}


def test_a_failed_write_leaves_nothing(tmp_path):
    (tmp_path / "x.flight").mkdir()
    with pytest.raises(IsADirectoryError):
        Store(tmp_path).write("x.flight", b"data")
    assert [file.name for file in tmp_path.iterdir()] == ["x.flight"]


def test_flights_are_listed_from_any_depth_once_each_and_oldest_first(tmp_path):
    files = [written(tmp_path / "a" / str(9 - n), sample()._replace(time_ns=n)) for n in range(3)]
    shutil.copy(files[0], tmp_path / "copy.FLIGHT")
    for other in ("._x.flight", ".x.flight.123", "notes.txt"):
        (tmp_path / other).write_text("no flight")
    flights, problems = Store(tmp_path).listing()
    assert ([flight.id for flight in flights], problems) == ([file.stem for file in files], [])


def test_a_folder_that_can_not_be_read_is_not_taken_for_an_empty_one():
    with pytest.raises(UnusableInput, match="can't be read as a folder of flights"):
        Store(SAMPLE).files()


def test_a_renamed_flight_is_found_by_its_id(tmp_path):
    shutil.copy(SAMPLE, file := tmp_path / "crash.flight")
    assert Store(tmp_path).find(SAMPLE.stem[:8]) == [file]


def test_a_start_up_is_found_beside_the_flight_or_in_the_store_and_only_by_an_id(tmp_path):
    (tmp_path / "deep").mkdir()
    shutil.copy(STARTUP, stored := tmp_path / "deep" / STARTUP.name)
    store, elsewhere = Store(tmp_path), tmp_path / "x.flight"
    assert store.startup(STARTUP.stem, SAMPLE) == STARTUP
    assert store.startup(STARTUP.stem, elsewhere) == stored
    assert store.startup(f"deep/{STARTUP.stem}", elsewhere) is None
