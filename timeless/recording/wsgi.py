"""Records what passes between a WSGI server and the app."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from timeless import counters, tape
from timeless.flights import model
from timeless.recording.exchange import Exchange
from timeless.recording.recorder import Recorder
from timeless.tape import Muted, On

Environ = dict[str, Any]
App = Callable[[Environ, Callable[..., Any]], Iterable[bytes]]

UNPREFIXED = ("CONTENT_TYPE", "CONTENT_LENGTH")
# By name, since some servers copy the whole process environment in.
_TOLD = (
    *(
        "SCRIPT_NAME",
        "SERVER_NAME",
        "SERVER_PORT",
        "SERVER_PROTOCOL",
        "REMOTE_ADDR",
        "REMOTE_PORT",
        "REMOTE_USER",
    ),
    *("REQUEST_URI", "RAW_URI", "wsgi.url_scheme", "wsgi.input_terminated"),
)


class _Input:
    """Copies the request's body as the app reads it."""

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream, self._exchange = stream, exchange

    def _seen(self, data: bytes, at_end: bool) -> bytes:
        with self._exchange.contained("the request's body"):
            if data:
                self._exchange.receive(data)
            self._exchange.received_all |= at_end
        return data

    def read(self, *args: Any, **kwargs: Any) -> bytes:
        data, size = self._stream.read(*args, **kwargs), (*args, *kwargs.values())
        return self._seen(data, size in ((), (None,), (-1,)) or (not data and size != (0,)))

    def readline(self, *args: Any, **kwargs: Any) -> bytes:
        data, size = self._stream.readline(*args, **kwargs), (*args, *kwargs.values())
        return self._seen(data, not data and size != (0,))

    def readlines(self, *args: Any, **kwargs: Any) -> list[bytes]:
        lines: list[bytes] = self._stream.readlines(*args, **kwargs)
        hint = (*args, *kwargs.values())
        self._seen(b"".join(lines), not lines or hint in ((), (None,), (-1,)))
        return lines

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        if line := self.readline():
            return line
        raise StopIteration

    def __getattr__(self, name: str) -> Any:
        """Callers test for the other methods, so we have just those that the stream has."""
        method = getattr(self._stream, name)

        def read1(*size: Any) -> bytes:
            data = method(*size)
            return self._seen(data, not data and size != (0,))

        def readinto(buffer: Any) -> Any:
            count, view = method(buffer), memoryview(buffer).cast("B")
            self._seen(bytes(view[: count or 0]), count == 0 and len(view) > 0)
            return count

        def seek(*place: Any) -> Any:
            self._exchange.lacks("the app moved about in the request's body with `seek`")
            return method(*place)

        return {"read1": read1, "readinto": readinto, "readinto1": readinto, "seek": seek}.get(name, method)


class _Body:
    """Runs the app's iterable on the request's lane, and ends the flight when the server closes it."""

    def __init__(self, body: Iterable[bytes], exchange: Exchange, recorder: Recorder) -> None:
        self._body, self._exchange, self._recorder = body, exchange, recorder
        self._chunks: Iterator[bytes] | None = None
        self._closed = False

    def __iter__(self) -> "_Body":
        return self

    def __next__(self) -> bytes:
        exchange = self._exchange
        try:
            with On(exchange.lane):
                if self._chunks is None:
                    self._chunks = iter(self._body)
                chunk = next(self._chunks)
        except StopIteration:
            exchange.responded()
            raise
        except BaseException as error:
            exchange.crashed(error)
            raise
        with exchange.contained("the response"):
            exchange.send(chunk)
        return chunk

    def _is_first_close(self) -> bool:
        exchange, first = self._exchange, not self._closed
        self._closed = True
        with exchange.contained("the response"):
            if first and not exchange.sent_all and exchange.crash is None:
                exchange.happened("disconnect")
        return first

    def __del__(self) -> None:
        """Test clients and careless middleware never close a body."""
        if self._is_first_close():
            self._recorder.finish(self._exchange)

    def close(self) -> None:
        exchange, first = self._exchange, self._is_first_close()
        try:
            with On(exchange.lane if first else None):
                if hasattr(self._body, "close"):
                    self._body.close()
        except BaseException as error:
            exchange.crashed(error)
            raise
        finally:
            if first:
                self._recorder.finish(exchange)


class _SizedBody(_Body):
    """A server may set Content-Length from the body's length."""

    def __len__(self) -> int:
        return len(self._body)  # type: ignore[arg-type]


class _FileBody(_Body):
    """A server sends a file only as far as Content-Length, however much of it is left."""

    def __init__(self, body: Iterable[bytes], exchange: Exchange, recorder: Recorder, length: int) -> None:
        super().__init__(body, exchange, recorder)
        self._left = length

    def __next__(self) -> bytes:
        if self._left < 0:
            raise StopIteration
        chunk = super().__next__()
        left, self._left = self._left, self._left - len(chunk)
        if self._left < 0:
            self._exchange.lacks("the server sent only a part of a file")
        return chunk[:left]


def _as_text(path: str) -> str:
    """WSGI spells a path's bytes as Latin-1."""
    return path if path.isascii() else path.encode("latin-1", "replace").decode(errors="replace")


def _begin(recorder: Recorder, environ: Environ) -> Exchange | None:
    def ids() -> tuple[str, str]:
        return environ.get("HTTP_TRACEPARENT", ""), environ.get("HTTP_X_REQUEST_ID", "")

    try:
        path = environ.get("PATH_INFO", "")
        exchange = recorder.begin(_as_text(environ.get("SCRIPT_NAME", "")), _as_text(path), ids)
        if exchange:
            headers = tuple(
                (name.removeprefix("HTTP_").replace("_", "-").lower(), value)
                for name, value in environ.items()
                if name.startswith("HTTP_") or name in UNPREFIXED
            )
            told = {name: environ[name] for name in _TOLD if type(environ.get(name)) in (str, int, bool)}
            method, query = environ["REQUEST_METHOD"], environ.get("QUERY_STRING", "")
            exchange.request = model.Request("wsgi", method, path, query, headers, b"", (), False, told)
            environ["wsgi.input"] = _Input(environ["wsgi.input"], exchange)
    except Exception as error:
        counters.fault("the start of a request", error)
        return None
    return exchange


def _is_file(body: Any, environ: Environ) -> bool:
    wrapper = environ.get("wsgi.file_wrapper")
    return isinstance(body, wrapper) if isinstance(wrapper, type) else bool(wrapper) and hasattr(body, "fileno")


def serve(recorder: Recorder, app: App, environ: Environ, start_response: Callable[..., Any]) -> Iterable[bytes]:
    if tape.in_request():
        return app(environ, start_response)
    exchange = _begin(recorder, environ)
    if exchange is None:
        with Muted():
            return app(environ, start_response)

    def to_server(call: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        try:
            with Muted():
                return call(*args, **kwargs)
        except Exception as error:
            exchange.refused(error)
            raise

    def recording_start(status: str, headers: Any, *exc_info: Any, **keywords: Any) -> Any:
        if isinstance(headers, Iterator):
            headers = list(headers)  # it only reads once
        given: Any = ()
        with exchange.contained("the response"):
            given = tuple(headers)  # a server may add its own to the list
        write = to_server(start_response, status, headers, *exc_info, **keywords)
        with exchange.contained("the response"):
            exchange.status, exchange.headers = int(status[:3]), given

        def recording_write(data: bytes) -> Any:
            with exchange.contained("the response"):
                exchange.send(data)
            return to_server(write, data)

        return recording_write

    try:
        with On(exchange.lane):
            body = app(environ, recording_start)
    except BaseException as error:
        exchange.crashed(error)
        recorder.finish(exchange)
        raise
    with exchange.contained("the response"):
        if type(body) in (list, tuple):
            for chunk in body:
                exchange.send(chunk)
            exchange.responded()
        elif not _is_file(body, environ):
            return (_SizedBody if hasattr(body, "__len__") else _Body)(body, exchange, recorder)
        # Only a file of a stated length passes through us with no change to the response.
        elif (length := model.header(exchange.headers, "content-length")).isdigit() and (int(length) < tape.MAX_BYTES):
            return _FileBody(body, exchange, recorder, int(length))
        else:
            exchange.lacks("the server sent the response's body straight from a file")
    recorder.finish(exchange)
    return body
