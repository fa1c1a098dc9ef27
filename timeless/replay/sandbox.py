"""Denies the replayed app the network, subprocesses, and changes to files outside a scratch folder.

This guards against accidents, and is no jail for hostile code.
"""

import builtins
import ctypes
import errno
import hashlib
import io
import logging
import os
import platform
import struct
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from timeless import hooks, sites
from timeless.hooks import Function

_NETWORK = {
    "socket.connect": 1,
    "socket.sendto": 1,
    "socket.sendmsg": 1,
    "socket.getaddrinfo": 0,
    "socket.gethostbyname": 0,
}
_PROCESSES = {
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.posix_spawn",
    "os.spawn",
    "os.fork",
    "os.forkpty",
    "os.startfile",
}
_CHANGES = {  # which arguments are paths that change, and which is the folder that they are relative to
    "os.remove": ((0,), 1),
    "os.rmdir": ((0,), 1),
    "os.mkdir": ((0,), 2),
    "os.rename": ((0, 1), 3),
    "os.link": ((1,), 3),
    "os.symlink": ((1,), 2),
    "os.truncate": ((0,), None),
    "os.chmod": ((0,), 2),
    "os.chown": ((0,), 3),
    "os.utime": ((0,), 3),
    "shutil.rmtree": ((0,), 1),
}
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_CONNECT = {"x86_64": (0xC000003E, 42), "aarch64": (0xC00000B7, 203)}  # the audit architecture, and `connect`

_scratch = Path()
_report: Callable[[str], None] = print
starting = True  # while this holds, files are written to the scratch folder in place of their own
forking = False


def deny(what: str) -> NoReturn:
    if not sites.is_bystander():
        through = f" through {library}" if (library := sites.library()) else ""
        _report(f"the app tried {what}{through}, which a replay denies and no recorder covers")
    raise PermissionError(errno.EACCES, f"a replay denies {what}")


def _is_outside(path: Any, folder: Any = None) -> bool:
    if isinstance(path, int):
        return False
    # `rmtree` names files relative to a folder that it has opened, and that has been checked itself.
    if isinstance(folder, int) and folder >= 0 and not os.path.isabs(path):
        return False
    real = Path(os.path.realpath(os.fsdecode(path)))
    is_stream = os.fsdecode(path).startswith(("/dev/null", "/dev/std", "/dev/tty", "/dev/fd/"))
    return not is_stream and not real.is_relative_to(_scratch)


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        if args[2] & _WRITING and _is_outside(args[0]):
            deny(f"to write the file {os.fsdecode(args[0])}")
    elif event in _NETWORK:
        if (address := args[_NETWORK[event]]) is not None:
            deny(f"to connect to {':'.join(map(str, address[:2])) if isinstance(address, tuple) else address}")
    elif event in _PROCESSES and not (forking and event == "os.fork"):
        deny("to start a process")
    elif event == "sqlite3.connect":
        name = os.fsdecode(args[0])
        if name and ":memory:" not in name and "mode=memory" not in name and _is_outside(name.removeprefix("file:")):
            deny(f"to open {name} as a database")
    elif event in _CHANGES:
        paths, folder = _CHANGES[event]
        for path in (args[index] for index in paths):
            if event == "os.mkdir" and os.path.isdir(path):
                continue  # that changes nothing, and fails by itself
            if _is_outside(path, None if folder is None else args[folder]):
                deny(f"to change {os.fsdecode(path)}")


def _moved(path: Any) -> str:
    return str(_scratch / hashlib.sha256(os.fsencode(os.path.abspath(path))).hexdigest())


def _open(original: Function) -> Function:
    def open(file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        if not isinstance(file, int):
            if starting and set(mode) & set("wax") and _is_outside(file):
                _report(f"the file {os.fsdecode(file)} was written to a scratch folder")
                file = _moved(file)
            elif not set(mode) & set("wax+") and os.path.exists(_moved(file)):
                file = _moved(file)
        return original(file, mode, *args, **kwargs)

    return open


def _mkdir(original: Function) -> Function:
    def mkdir(path: Any, *args: Any, **kwargs: Any) -> None:
        if not (starting and _is_outside(path)) or os.path.exists(path):
            original(path, *args, **kwargs)

    return mkdir


def _log_file(original: Function) -> Function:
    def open_log(self: Any) -> Any:
        self.baseFilename = _moved(self.baseFilename)
        return original(self)

    return open_log


def _refuse_connections() -> None:
    """A seccomp filter, for clients in C, which Python's audit hooks don't see."""
    if sys.platform != "linux" or platform.machine() not in _CONNECT:
        return
    architecture, connect = _CONNECT[platform.machine()]
    load, jump_if_equal, give = 0x20, 0x15, 0x06
    program = [
        (load, 0, 0, 4),
        (jump_if_equal, 0, 3, architecture),
        (load, 0, 0, 0),
        (jump_if_equal, 0, 1, connect),
        (give, 0, 0, 0x00050000 | errno.EACCES),
        (give, 0, 0, 0x7FFF0000),  # allow
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    libc, word = ctypes.CDLL(None), ctypes.c_ulong
    libc.prctl(38, word(1), word(0), word(0), word(0))  # PR_SET_NO_NEW_PRIVS
    libc.prctl(22, word(2), struct.pack("HP", len(program), ctypes.addressof(code)))  # PR_SET_SECCOMP


def enter(scratch: Path, report: Callable[[str], None]) -> None:
    """There is no way back, so this is for a process of its own."""
    global _scratch, _report
    _scratch, _report = scratch.resolve(), report
    sys.dont_write_bytecode = True
    hooks.rebind(builtins, "open", _open)
    vars(io)["open"] = builtins.open
    hooks.rebind(os, "mkdir", _mkdir)
    hooks.wrap_method(logging.FileHandler, "_open", _log_file)
    _refuse_connections()
    sys.addaudithook(_audit)
