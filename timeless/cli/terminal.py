"""A terminal in which a user's text stays text."""

import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

import click

_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print only JSON.")

Part = str | tuple[str, str]  # text, with a style or without


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def clipped(text: str, width: int = 160) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _styled(text: str, style: str) -> str:
    words = style.split()
    color = next((word for word in words if word not in ("bold", "dim")), None)
    return (
        click.style(text, color, bold="bold" in words or None, dim="dim" in words or None) if text and words else text
    )


_showing, _ERASE = threading.RLock(), "\r\x1b[K"
_at_work: list[str] = []


@contextmanager
def working(what: str) -> Iterator[None]:
    """In a terminal, work that takes over a second shows what it is and how long it has taken."""
    if _at_work or not sys.stderr.isatty():
        yield
        return
    done, began = threading.Event(), time.monotonic()

    def tick() -> None:
        while not done.wait(1):
            with _showing:
                print(f"{_ERASE}{what}… {time.monotonic() - began:.0f} s", end="", file=sys.stderr, flush=True)

    _at_work.append(what)
    (ticker := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        ticker.join()
        _clear()
        _at_work.clear()


def _clear() -> None:
    if _at_work:
        print(_ERASE, end="", file=sys.stderr, flush=True)


def say(*parts: Part, file: TextIO | None = None) -> None:
    in_color = (file or sys.stdout).isatty() and not os.environ.get("NO_COLOR")
    pairs = ((part, "") if isinstance(part, str) else part for part in parts)
    with _showing:
        _clear()
        print("".join(_styled(safe(text), style * in_color) for text, style in pairs), file=file)


def problem(message: object, command: str = "timeless") -> None:
    _clear()
    click.echo(f"{command}: " + "\n".join(map(safe, str(message).split("\n"))), err=True)


def print_json(value: Any) -> None:
    json.dump(value, sys.stdout, indent=2)
    print()
