"""The bridge as a service of the user's. Its command line names all that it needs, since it gets no environment."""

import os
import plistlib
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from timeless.errors import UnusableInput

_NAME, _LABEL = "sparra-bridge.service", "dev.timeless.sparra-bridge"


class Service(NamedTuple):
    file: Path
    content: bytes
    start: list[list[str]]  # of which all but the last may fail


def configuration() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config").absolute()


def _quoted(word: str) -> str:
    """systemd reads %, $, quotes and backslashes."""
    escaped = re.sub(r"[%$]", r"\g<0>\g<0>", re.sub(r'["\\]', r"\\\g<0>", word))
    return escaped if re.fullmatch(r"[\w./:=@+-]+", escaped) else f'"{escaped}"'


def systemd(words: list[str]) -> Service:
    lines = [
        *("[Unit]", "Description=Sparra's bridge", "StartLimitIntervalSec=0", ""),
        # It keeps trying, since Tailscale may come up later.
        *("[Service]", f"ExecStart={' '.join(map(_quoted, words))}", "Restart=on-failure", "RestartSec=10", ""),
        *("[Install]", "WantedBy=default.target", ""),
    ]
    start = [["systemctl", "--user", *each] for each in (["daemon-reload"], ["enable", _NAME], ["restart", _NAME])]
    return Service(configuration() / "systemd" / "user" / _NAME, "\n".join(lines).encode(), start)


def launchd(words: list[str]) -> Service:
    file, domain = Path.home() / "Library" / "LaunchAgents" / f"{_LABEL}.plist", f"gui/{os.getuid()}"
    job = {"Label": _LABEL, "ProgramArguments": words, "RunAtLoad": True, "KeepAlive": {"SuccessfulExit": False}}
    job["StandardErrorPath"] = str(configuration() / "sparra" / "bridge.log")
    start = [["launchctl", "bootout", f"{domain}/{_LABEL}"], ["launchctl", "bootstrap", domain, str(file)]]
    return Service(file, plistlib.dumps(job), start)


def described(system: str, words: list[str]) -> Service:
    if not all(map(str.isprintable, words)):
        raise UnusableInput("a root or a folder of PATH has a control character in its name")
    return (systemd if system == "systemd" else launchd)(words)


def started(service: Service) -> bool:
    try:
        return not [subprocess.run(each, capture_output=True, timeout=60).returncode for each in service.start][-1]
    except (OSError, subprocess.SubprocessError):
        return False


def to_start(service: Service) -> str:
    return "; ".join(map(shlex.join, service.start))
