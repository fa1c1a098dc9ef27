"""Serves an ASGI or WSGI app on $PORT, inside the sandbox."""

import inspect
import os
import pkgutil
import socketserver
import sys
from wsgiref import simple_server


class _Server(socketserver.ThreadingMixIn, simple_server.WSGIServer):
    daemon_threads = True


def main() -> None:
    sys.path.insert(0, os.getcwd())
    name, port = sys.argv[1], int(os.environ["PORT"])
    app = pkgutil.resolve_name(name.removesuffix("()"))
    app = app() if name.endswith("()") else app
    if any(map(inspect.iscoroutinefunction, (app, type(app).__call__))):
        import uvicorn

        uvicorn.run(app, host="127.0.0.1", port=port)
    else:
        simple_server.make_server("127.0.0.1", port, app, _Server).serve_forever()
