"""A store in S3, or in anything that speaks its protocol."""

import datetime as dt
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from timeless import extras
from timeless.errors import UnusableInput
from timeless.flights import container
from timeless.flights.store import FLIGHT, Store, Stored

_AT_ONCE = 16
_SECOND = dt.timedelta(seconds=1)


def _each(act: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """Several at a time. Not in a pool, which takes no work once Python is exiting."""
    results: list[Any] = [None] * len(items)
    waiting = iter(list(enumerate(items)))

    def work() -> None:
        for number, item in waiting:
            try:
                results[number] = act(item)
            except OSError as error:
                results[number] = error

    threads = []
    with suppress(RuntimeError):  # nor does it start threads then
        for _ in range(min(_AT_ONCE, len(items)) - 1):
            (thread := threading.Thread(target=work, name="timeless-s3", daemon=True)).start()
            threads.append(thread)
    work()
    for thread in threads:
        thread.join()
    return results


@contextmanager
def _as_os_error() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise
    except Exception as error:
        # Its first lines say what went wrong; the rest is a dump of the request.
        raise OSError(0, f"{type(error).__name__}: {str(error).partition(chr(10) * 2)[0][:300]}") from None


class Bucket(Store):
    is_remote = True

    def __init__(self, url: str) -> None:
        extras.require("s3", by=url)
        self.place = url

    @cached_property
    def _client(self) -> Any:
        """Made at its first use, since its threads wouldn't survive a server's fork."""
        from obstore.store import S3Store

        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        bucket, _, prefix = self.place.removeprefix("s3://").partition("/")
        return S3Store(
            bucket,
            prefix=prefix or None,
            config={"endpoint": endpoint} if endpoint else None,
            client_options={"allow_http": True, "connect_timeout": 2 * _SECOND, "timeout": 20 * _SECOND},
            retry_config={"max_retries": 2, "retry_timeout": 10 * _SECOND},
        )

    @cached_property
    def _copies(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="timeless-s3-")

    @property
    def folder(self) -> Path:
        return Path(self._copies.name)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with _as_os_error():
                yield
        except OSError as error:
            raise UnusableInput(f"{self.place} can't be reached: {error.strerror or error}") from None

    def write(self, name: str, data: bytes) -> None:
        with _as_os_error():
            self._client.put(name, data, use_multipart=False)

    def write_all(self, files: list[tuple[str, bytes]]) -> list[OSError | None]:
        return _each(lambda file: self.write(*file), files)

    def has(self, name: str) -> bool:
        with self._reading(), suppress(FileNotFoundError):
            return bool(self._client.head(name))
        return False

    def delete(self, names: Iterable[str]) -> None:
        if listed := list(names):
            with self._reading():
                self._client.delete(listed)

    def _download(self, file: Path) -> None:
        with _as_os_error():
            found = self._client.get(file.relative_to(self.folder).as_posix())
            data = bytes(found.bytes()) if found.meta["size"] <= container.MAX_UNPACKED else b"too large"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

    def fetch(self, files: Iterable[Path]) -> None:
        wanted = [file for file in files if file.is_relative_to(self.folder) and not file.exists()]
        for error in filter(None, _each(self._download, wanted)):
            if not isinstance(error, FileNotFoundError):  # then loading names it
                raise UnusableInput(f"{self.place} can't be reached: {error.strerror}")

    def entries(self, *suffixes: str) -> Iterator[Stored]:
        with self._reading():
            found = [each for page in self._client.list(chunk_size=1000) for each in page]
        for each in found:
            if each["path"].lower().endswith(suffixes) and ".." not in each["path"].split("/"):
                yield Stored(each["path"], each["size"], int(each["last_modified"].timestamp()) * 10**9)

    def versions(self, suffix: str = FLIGHT) -> dict[str, int]:
        return {entry.name: entry.modified + entry.size for entry in self.entries(suffix)}
