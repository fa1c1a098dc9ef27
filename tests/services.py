"""Real services on loopback: databases, Redis, mail, an HTTP upstream, and a listener that notices connections."""

import gzip
import itertools
import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.harness import clean_environment, free_port, wait_until


def _postgres_programs():
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb = installed[-1] if installed else shutil.which("initdb")
    if not initdb:
        pytest.skip("PostgreSQL's initdb is not installed")
    return Path(initdb).resolve().parent


@contextmanager
def postgres():
    """A throwaway server. Gives its URL, without the scheme."""
    programs, port = _postgres_programs(), free_port()
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="timeless-pg-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(
                command, user=user, cwd=folder, env=clean_environment(), check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        run("pg_ctl", "-w", "-l", f"{folder}/log", "-o", f"-F -h 127.0.0.1 -p {port} -k {folder}", "start")
        try:
            yield f"postgres@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


def _program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{name} is not installed")


@contextmanager
def _running(command, port, **options):
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=clean_environment(), stdout=log, stderr=log, **options) as server,
    ):

        def listening():
            assert server.poll() is None, Path(log.name).read_bytes()[-2000:]
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            wait_until(listening)
            yield port
        finally:
            server.kill()


@contextmanager
def mariadb():
    """Gives the port of a server that lets anyone in."""
    with tempfile.TemporaryDirectory(prefix="timeless-maria-") as folder:
        port = free_port()
        options = f"--datadir={folder} --socket={folder}/socket --bind-address=127.0.0.1 --port={port} --user=root"
        small = "--skip-grant-tables --innodb-log-file-size=4M --innodb-buffer-pool-size=16M"
        with _running([_program("mariadbd"), "--no-defaults", *options.split(), *small.split()], port):
            import pymysql

            with pymysql.connect(host="127.0.0.1", port=port) as connection:
                connection.cursor().execute("CREATE DATABASE app CHARACTER SET utf8mb4")
            yield port


def redis():
    port = free_port()
    return _running([_program("redis-server"), "--bind", "127.0.0.1", "--port", str(port), "--save", ""], port)


@contextmanager
def s3():
    """SeaweedFS. Gives the environment that reaches its bucket `flights`."""
    ports = [free_port() for _ in range(8)]
    with tempfile.TemporaryDirectory(prefix="timeless-s3-") as folder:
        identity = {"name": "test", "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
        parts = (f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc"))
        options = f"-dir={folder} -ip=127.0.0.1 -ip.bind=127.0.0.1 -s3 -s3.config={folder}/s3.json -s3.port.iceberg=0"
        small = "-master.volumeSizeLimitMB=8 -volume.max=20 -master.telemetry=false -master.peers=none"
        command = [_program("weed"), "server", *options.split(), *small.split(), *map("{}={}".format, parts, ports)]
        with _running(command, ports[0], cwd=folder):
            import boto3

            url, keys = f"http://127.0.0.1:{ports[0]}", {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
            client = boto3.client("s3", "us-east-1", endpoint_url=url, **keys)
            client.create_bucket(Bucket="flights")
            # A new server takes a write or two, and then holds the next until it has been up for 15 s.
            for number in range(8):
                client.put_object(Bucket="flights", Key=f"warm/{number}", Body=b"up")
                time.sleep(0.2)
            client.close()
            yield {"AWS_ENDPOINT_URL": url} | {name.upper(): value for name, value in keys.items()}


@contextmanager
def mail():
    """Gives a port, and the list of the messages that have arrived."""
    from aiosmtpd.controller import Controller

    class Inbox(list):
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 no such mailbox" if "nobody" in address else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            self.append(envelope.content)
            return "250 OK"

    server = Controller(inbox := Inbox(), "127.0.0.1", free_port(), server_hostname="localhost")
    server.start()
    try:
        yield server.port, inbox
    finally:
        server.stop()


class _Upstream(BaseHTTPRequestHandler):
    """Echoes the request with a running count. The query asks for a delay, a status, chunks or gzip."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _body(self):
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = iter(lambda: self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2], b"")
        return b"".join(chunks)

    def _answer(self):
        url, sent = urlsplit(self.path), self._body()
        query = dict(parse_qsl(url.query))
        time.sleep(float(query.get("delay", 0)))
        echo = {"n": next(self.server.count), "path": url.path, "sent": sent.decode("latin-1")}
        body = json.dumps(echo | json.loads(query.get("with", "{}"))).encode()
        media = "application/json"
        if url.path in self.server.pages:
            media, body = self.server.pages[url.path](sent)
        self.send_response(int(query.get("status", 200)))
        self.send_header("content-type", media)
        if "to" in query:
            self.send_header("location", query["to"])
        if "gzip" in query:
            self.send_header("content-encoding", "gzip")
            body = gzip.compress(body)
        if "chunks" not in query:
            self.send_header("content-length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
            return
        self.send_header("transfer-encoding", "chunked")
        self.end_headers()
        for piece in (body[:10], body[10:20], body[20:], b""):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece))
            time.sleep(float(query.get("stall", 0.02)))

    def do_GET(self):
        with suppress(OSError):  # the client has timed out
            self._answer()

    do_POST = do_PUT = do_GET

    def log_message(self, *args):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def upstream(pages=()):
    """`pages` maps a path to a function from the request's body to a media type and a body."""
    with _Server(("127.0.0.1", 0), _Upstream) as server:
        server.count, server.pages = itertools.count(1), pages
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def listener():
    """Gives a port, and a function that says whether anything has connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)

        def was_reached():
            with suppress(BlockingIOError):
                server.accept()[0].close()
                return True
            return False

        yield server.getsockname()[1], was_reached
