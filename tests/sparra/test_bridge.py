"""The bridge, as a real server on loopback. Wrong addresses are tried in a network namespace of the test's own."""

import json
import plistlib
import shlex
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from heal import sandbox
from sparra.bridge.roots import Outside, Roots
from tests.harness import clean_environment, free_port, wait_until
from tests.sparra.models import PASS, prints, unit, writes
from tests.sparra.project import SPARRA

TOKEN, MARKER, PROSE = "a-made-up-token-for-a-test", "withheld-7f3a9c", "PROSE-OF-A-MODEL"
MARKUP = "<img src=x onerror=alert(1)> Add it"


@contextmanager
def serving(command, variables, port, token=TOKEN):
    with subprocess.Popen(command, env=variables, cwd="/", stderr=subprocess.PIPE, text=True) as process:
        try:
            assert f":{port}" in (line := process.stderr.readline()), line
            headers = {"authorization": f"Bearer {token}"}
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=30
            ) as client:
                yield client
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """A bridge whose root has a link that leads out, and a project whose repository begins above it."""
    top, port = tmp_path_factory.mktemp("bridge"), free_port()
    for name in ("root/plain", "root/leaky", "root-two", "outside/.sparra"):
        (top / name).mkdir(parents=True)
    (top / "root/link").symlink_to(top / "outside")
    (top / "root/leaky/.sparra").symlink_to(top / "outside/.sparra")
    subprocess.run(["git", "init", "--quiet", top], env=clean_environment(), check=True)
    command = [*SPARRA, "bridge", "serve", "--host", "localhost", "--root", top / "root", "--port", str(port)]
    with serving(command, clean_environment(SPARRA_BRIDGE_TOKEN=TOKEN), port) as client:
        yield client, top


@pytest.mark.parametrize(
    "given", [None, "", "Bearer", "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x", TOKEN, b"Bearer \xff"]
)
def test_every_route_but_the_health_check_needs_the_token(bare, given):
    headers = {} if given is None else {"authorization": given}
    with httpx.Client(base_url=bare[0].base_url, headers=headers, trust_env=False) as client:
        assert client.get("/health").json() == {"ok": True}
        for path in (
            "/",
            "/runs",
            "/runs/1",
            "/runs/1/resume",
            "/runs/1/decisions/a",
            "/none",
            "/health/",
            "/health/%2e%2e/runs",
        ):
            for method in ("GET", "POST", "OPTIONS"):
                assert client.request(method, path, params={"token": TOKEN}).status_code == 401, (method, path)
        assert client.get("/", headers={"accept": "text/html"}).status_code == 401
    assert bare[0].get("/").status_code == 200


def test_no_path_leads_out_of_the_roots(bare):
    client, top = bare
    before = sorted(top.rglob("*"))
    for project in (
        "..",
        "plain/../../outside",
        f"{top}/outside",
        f"{top}/root-two",
        "/etc",
        "/none",
        "link",
        "leaky",
        "a\0",
        "plain/.sparra/holdouts",
    ):
        assert client.get("/runs", params={"project": project}).status_code == 403, project
        assert client.get("/runs/1", params={"project": project}).status_code == 403, project
        assert client.post("/runs", json={"project": project, "prompt": "x"}).status_code == 403, project
    assert client.post("/runs", params={"project": "link"}, json={"prompt": "x"}).status_code == 403
    assert client.post("/runs/1/resume", json={"project": "x" * 300}).status_code == 404
    assert client.post("/runs", json={"project": "plain", "prompt": "x"}).status_code == 403
    assert [client.get(f"/runs/{each}").status_code for each in ("..%2F..%2Foutside", "%2e%2e", "9")] == [404] * 3
    assert (client.get("/runs").json(), sorted(top.rglob("*"))) == ([], before)


def test_a_path_outside_is_refused_before_the_filesystem_is_asked(tmp_path, monkeypatch):
    roots = Roots([tmp_path])
    with monkeypatch.context() as patched:
        for name in ("stat", "lstat"):
            patched.setattr(f"os.{name}", None)
        for name in ("/etc", "a/../../b", "x" * 5000):
            with pytest.raises(Outside):
                roots.project(name)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b'{"prompt": 1}', 400),
        (b'{"prompt": "x", "no_sandbox": true}', 400),
        (b"\xff", 400),
        (b" " * 2**21, 413),
    ],
    ids=range(6),
)
def test_a_bad_body_is_refused_with_its_cause(bare, body, status):
    answer = bare[0].post("/runs", content=body)
    assert (answer.status_code, "body" in answer.json()["error"]) == (status, True)


BINDS = """
import fcntl, json, os, socket, struct, sys
from sparra.bridge import addresses
from timeless.errors import UnusableInput

def tried(host):
    try:
        with addresses.listening(addresses.allowed(host), 8787) as listener:
            return listener.getsockname()[0]
    except UnusableInput as problem:
        return str(problem).split()[2]

def ioctl(request, name, data):
    fcntl.ioctl(socket.socket(), request, struct.pack("16s24s", name, data))

for name, address in ((b"lo:1", "100.64.0.7"), (b"lo:2", "192.0.2.7")):
    ioctl(0x8916, name, struct.pack("HH4s", socket.AF_INET, 0, socket.inet_aton(address)))
found = {host: tried(host) for host in json.loads(sys.argv[1])}
os.environ["PATH"] = sys.argv[2]
print(json.dumps([found, {host: tried(host) for host in ("100.64.0.7", "Tailscale", "192.0.2.7", "100.64.0.8")}]))
"""
WRONG = [
    *(
        "0.0.0.0",
        "0",
        "",
        " ",
        "::",
        "[::]",
        "::0",
        "0:0:0:0:0:0:0:0",
        "::ffff:0.0.0.0",
        "::ffff:0:0",
        "0x0",
        "000.0.0.0",
    ),
    *(
        "*",
        "192.0.2.7",
        "::ffff:192.0.2.7",
        "3221225991",
        "127.1",
        "0177.0.0.1",
        "127.0.0.1.example",
        "localhost.example",
    ),
    *("100.64.0.7", "100.63.255.255", "100.128.0.1", "fd7a:115c:a1e0::1", "fe80::1%lo", "::1%lo", "127.0.0.1,0.0.0.0"),
    *("１２７.0.0.1", "::127.0.0.1", "unix:/tmp/x"),
]
RIGHT = dict.fromkeys(("127.0.0.1", "LocalHost", " 127.0.0.1 ", "::ffff:127.0.0.1"), "127.0.0.1") | {
    "127.9.9.9": "127.9.9.9"
}


@pytest.mark.skipif(bool(sandbox.lack()), reason="needs bubblewrap")
def test_it_binds_only_loopback_or_what_tailscale_has(tmp_path):
    (tmp_path / "tailscale").write_text("#!/bin/sh\necho 100.64.0.7 192.0.2.7")
    (tmp_path / "tailscale").chmod(0o755)
    alone = [
        shutil.which("bwrap"),
        "--unshare-user",
        "--unshare-net",
        "--cap-add",
        "CAP_NET_ADMIN",
        "--dev-bind",
        "/",
        "/",
    ]
    command = [*alone, sys.executable, "-c", BINDS, json.dumps([*WRONG, *RIGHT]), tmp_path]
    without, with_tailscale = json.loads(subprocess.check_output(command, env={"PATH": "/none"}))
    assert without == dict.fromkeys(WRONG, "won't") | RIGHT
    assert list(with_tailscale.values()) == ["100.64.0.7", "100.64.0.7", "won't", "won't"]
    for words, variables, cause in (
        (["serve", "--host", "0.0.0.0"], {"SPARRA_BRIDGE_TOKEN": TOKEN}, "won't listen"),
        (["install", "--host", "::"], {}, "won't listen"),
        (["serve"], {"SPARRA_BRIDGE_TOKEN": " "}, "needs a token"),
    ):
        command = [*alone, *SPARRA, "bridge", *words, "--root", tmp_path]
        done = subprocess.run(command, env=variables | {"HOME": tmp_path}, capture_output=True, text=True, timeout=60)
        assert (done.returncode, cause in done.stderr) == (2, True)


def test_launchd_gets_the_same_command_line(scripted):
    repo = scripted()
    shown = repo.json("bridge", "install", "--root", repo.folder, "--system", "launchd", "--no-start")
    job = plistlib.loads(Path(shown["service"]).read_bytes())
    assert (job["ProgramArguments"][:6], job["RunAtLoad"]) == ([*SPARRA, "bridge", "serve"], True)
    assert shown["token"] != repo.json("bridge", "install", "--root", repo.folder, "--no-start")["token"]


def installed(repo, port):
    """The service's own command line, and the token."""
    (tools := repo.home / "tools").mkdir()
    (tools / "systemctl").write_text(f'#!/bin/sh\necho "$@" >> "{tools}/log"')
    (tools / "systemctl").chmod(0o755)
    repo.variables["PATH"] = f"{tools}:{clean_environment()['PATH']}"
    done = repo.sparra("bridge", "install", "--root", repo.folder.parent, "--port", port)
    token, files = done.stdout.splitlines()[0].split()[-1], list(filter(Path.is_file, repo.home.glob(".config/**/*")))
    assert (len(token), (done.stdout + done.stderr).count(token), "It is started" in done.stdout) == (43, 1, True)
    assert [(token in each.read_text(), each.stat().st_mode & 0o077) for each in files] == [(False, 0)] * 3
    assert "--user restart sparra-bridge.service" in (tools / "log").read_text()
    keys = "".join(f'{name}="{value}"\r\n' for name, value in repo.models.variables().items())
    (repo.home / ".config/sparra/keys").write_text(f"\ufeff# mine\r\n{keys}export XDG_CACHE_HOME={repo.home}\r\n")
    (line,) = (each for each in next(repo.home.rglob("*.service")).read_text().splitlines() if "ExecStart" in each)
    return shlex.split(line.removeprefix("ExecStart=").replace("%%", "%")), token


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_run_is_triggered_and_its_decision_answered_from_a_phone(scripted, tmp_path):
    repo = scripted(
        name="my 100% shop",
        plan={"units": [unit("a") | {"title": PROSE, "goal": PROSE}]},
        withhold={"assertions": [prints("a", args=[MARKER], says=MARKER)]},
        build=[*writes(a="import sys; print('a', *sys.argv)"), PROSE],
        review=PASS | {"score": 72, "evidence": PROSE},
    )
    repo.variables["OPENAI_API_KEY"] = ""
    (command, token), bodies = installed(repo, port := free_port()), []
    with serving(command, {}, port, token) as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True)
        page.on("pageerror", lambda error: bodies.append(MARKER))
        page.on("requestfinished", lambda request: bodies.append(request.response().text()))
        page.goto(f"http://127.0.0.1:{port}/")
        for given in ("wrong", token):
            page.get_by_label("token").fill(given)
            page.get_by_role("button", name="Open").tap()
            expect(page.get_by_text("doesn't know that token" if given == "wrong" else "No runs yet")).to_be_visible()
        page.get_by_text("New run").tap()
        page.get_by_label("What to build").fill(MARKUP)
        page.get_by_role("button", name="Start").tap()
        expect(accept := page.get_by_role("button", name="accept")).to_be_visible(timeout=90_000)
        page.screenshot(path=tmp_path / "parked.png")
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert accept.bounding_box()["height"] >= 44
        assert (page.locator("h2").inner_text(), page.locator("img").count()) == (MARKUP, 0)
        where = {"project": "project"}
        assert client.post("/runs/1/decisions/a", params=where, json={"choice": "pass"}).status_code == 400
        accept.tap()
        expect(page.locator(".state.done")).to_be_visible(timeout=90_000)
        page.goto("about:blank")
        browser.close()
        assert client.post("/runs/1/decisions/a", params=where, json={"choice": "abandon"}).status_code == 400
        shown = client.get("/runs/1", params=where).json()
        wait_until(lambda: "done" in (repo.folder / ".sparra/worker.log").read_text())
    assert repo.git("diff", "--name-only", "main", shown["branch"]) == "a.py"
    assert MARKER in repo.stored("units/a/round-1/holdouts.json")
    assert [each for each in (*bodies, json.dumps(shown)) if MARKER in each or PROSE in each] == []
    assert '"person"' in repo.stored("units/a/round-1/decision-borderline/answer.json")
    with socket.socket() as probe:
        assert probe.connect_ex(("127.0.0.1", port))
