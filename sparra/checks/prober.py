"""Starts a web app, and uses it. It runs inside the app's sandbox, reports what it saw, and judges nothing."""

import base64
import ctypes
import http.client
import http.cookies
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

_START_SECONDS, _ANSWER_SECONDS, _ACTION_SECONDS = 60, 30, 5
_MAX_BODY, _MAX_LOG = 2**18, 4000
_PR_SET_DUMPABLE = 4
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def _filled(value: Any, saved: dict[str, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _filled(each, saved) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, saved) for each in value]
    if not isinstance(value, str):
        return value
    if whole := re.fullmatch(r"\{\{(\w+)\}\}", value):
        return saved.get(whole[1], value)
    return re.sub(r"\{\{(\w+)\}\}", lambda match: str(saved.get(match[1], match[0])), value)


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value[int(key)] if isinstance(value, list) else value[key]
    return value


def _asked(port: int, step: dict[str, Any], cookies: dict[str, str]) -> dict[str, Any]:
    headers = {"cookie": "; ".join(f"{name}={value}" for name, value in cookies.items())} if cookies else {}
    headers |= {"content-type": "application/json"} if "json" in step else {}
    headers |= {name.lower(): str(value) for name, value in step.get("headers", {}).items()}
    body = json.dumps(step["json"]) if "json" in step else str(step.get("body", ""))
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=_ANSWER_SECONDS)
    try:
        path = quote(step["path"], safe="/?&=%:+,;@[]")
        connection.request(step.get("method", "GET"), path, body.encode() or None, headers)
        response = connection.getresponse()
        for line in response.headers.get_all("set-cookie", []):
            cookies |= {name: each.coded_value for name, each in http.cookies.SimpleCookie(line).items()}
        return {"status": response.status, "body": response.read(_MAX_BODY).decode(errors="replace")}
    except (OSError, ValueError, http.client.HTTPException, http.cookies.CookieError) as error:
        return {"status": 0, "body": f"no answer: {error!r}"}
    finally:
        connection.close()


def _requests(port: int, steps: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    saved, cookies = dict[str, Any](), dict[str, str]()
    for step in steps:
        answer = _asked(port, _filled(step, saved), cookies)
        for name, path in step.get("save", {}).items():
            with suppress(LookupError, RecursionError, TypeError, ValueError):
                saved[name] = _at(json.loads(answer["body"]), path)
        yield answer


def _act(page: Any, port: int, action: dict[str, str]) -> None:
    kind, target, text = action["do"], action.get("target", ""), action.get("text", "")
    if kind == "goto":
        page.goto(f"http://127.0.0.1:{port}{target}", timeout=_ANSWER_SECONDS * 1000)
    elif kind in ("sees", "lacks"):
        page.wait_for_load_state("networkidle" if kind == "lacks" else "load")
        shown = page.locator(target or "body").get_by_text(text).filter(visible=True)
        shown.first.wait_for(state="visible" if kind == "sees" else "detached")
    else:
        getattr(page.locator(target).first, kind)(*[text] * (kind != "click"))


def _browse(port: int, job: dict[str, Any]) -> dict[str, Any]:
    from playwright.sync_api import Error, sync_playwright

    report: dict[str, Any] = {"done": 0, "errors": []}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=job["browser"], args=_QUIET)
        width, height = (390, 844) if job["phone"] else (1280, 800)
        page = browser.new_page(viewport={"width": width, "height": height}, is_mobile=job["phone"])
        page.set_default_timeout(_ACTION_SECONDS * 1000)
        page.on("pageerror", lambda error: report["errors"].append(str(error)[:300]))
        try:
            for action in job["actions"]:
                _act(page, port, action)
                report["done"] += 1
        except Error as error:
            report["stopped"] = error.message[:1000]
        with suppress(Error):
            report["picture"] = base64.b64encode(page.screenshot(timeout=_ANSWER_SECONDS * 1000)).decode()
        browser.close()
    return report


def _listens(port: int, server: subprocess.Popen[bytes]) -> bool:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return True
        time.sleep(0.02)
    return False


def main() -> None:
    if sys.platform == "linux":  # or the app could write this report through /proc
        ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)
    job = json.load(sys.stdin)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    words, report = [each.replace("{port}", str(port)) for each in job["start"]], dict[str, Any]()
    with tempfile.TemporaryFile() as log:
        variables = os.environ | {"PORT": str(port), "HOST": "127.0.0.1"}
        server = subprocess.Popen(words, env=variables, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        if _listens(port, server):
            report = _browse(port, job) if "actions" in job else {"answers": list(_requests(port, job["requests"]))}
        server.kill()
        log.seek(max(0, log.seek(0, os.SEEK_END) - _MAX_LOG))
        print(json.dumps(report | {"has_started": bool(report), "log": log.read(_MAX_LOG).decode(errors="replace")}))
