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

    def read(self, *size: Any) -> bytes:
        data = self._stream.read(*size)
        return self._seen(data, size in ((), (None,), (-1,)) or (not data and size != (0,)))

    def readline(self, *size: Any) -> bytes:
        data = self._stream.readline(*size)
        return self._seen(data, not data and size != (0,))

    def readlines(self, *hint: Any) -> list[bytes]:
        lines: list[bytes] = self._stream.readlines(*hint)
        self._seen(b"".join(lines), not lines or hint in ((), (None,), (-1,)))
        return lines

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.readline, b"")

    def __getattr__(self, name: str) -> Any:
        # Callers test for these, and fall back on `read`, which we see.
        if name in ("readinto", "readinto1", "read1"):
            raise AttributeError(name)
        return getattr(self._stream, name)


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

    def close(self) -> None:
        exchange, first = self._exchange, not self._closed
        self._closed = True
        try:
            if first and not exchange.sent_all and exchange.crash is None:
                exchange.happened("disconnect")
            with On(exchange.lane):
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


def _begin(recorder: Recorder, environ: Environ) -> Exchange | None:
    def ids() -> tuple[str, str]:
        return environ.get("HTTP_TRACEPARENT", ""), environ.get("HTTP_X_REQUEST_ID", "")

    try:
        exchange = recorder.begin(path := environ.get("PATH_INFO", ""), ids)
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
    return (
        isinstance(body, wrapper) if isinstance(wrapper, type) else bool(wrapper) and hasattr(body, "fileno")
    )


def serve(
    recorder: Recorder, app: App, environ: Environ, start_response: Callable[..., Any]
) -> Iterable[bytes]:
    if tape.in_request():
        return app(environ, start_response)
    exchange = _begin(recorder, environ)
    if exchange is None:
        with Muted():
            return app(environ, start_response)

    def recording_start(status: str, headers: Any, *exc_info: Any, **keywords: Any) -> Any:
        with exchange.contained("the response"):
            exchange.status, exchange.headers = int(status[:3]), tuple(headers)
        with Muted():
            write = start_response(status, headers, *exc_info, **keywords)

        def recording_write(data: bytes) -> Any:
            with exchange.contained("the response"):
                exchange.send(data)
            with Muted():
                return write(data)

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
        elif _is_file(body, environ) and not _fits(exchange):
            exchange.lacks("the server sent the response's body straight from a file")
        else:
            return (_SizedBody if hasattr(body, "__len__") else _Body)(body, exchange, recorder)
    recorder.finish(exchange)
    return body


def _fits(exchange: Exchange) -> bool:
    """Whether a file can pass through us with no change to the response, and fit in the flight."""
    length = model.header(exchange.headers, "content-length")
    return length.isdigit() and int(length) < tape.MAX_BYTES
