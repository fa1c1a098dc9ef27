"""Hands a replay to pdb, or to a debugpy client."""

import os
import pdb
import sys
import threading
import traceback
from types import FrameType

from timeless import sites
from timeless.errors import UnusableInput
from timeless.replay.results import Result

PDB = "pdb"  # any other choice is the port for debugpy


def attach(choice: str) -> None:
    if choice == PDB:
        return
    import socket

    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or it warns of the standard library's frozen modules
    import debugpy

    try:
        socket.create_server(("127.0.0.1", int(choice))).close()  # debugpy would fail on a thread of its own
    except OSError as error:
        raise UnusableInput(
            f"port {choice} can't be listened on: {error.strerror}. Choose another with --port"
        ) from None
    # Its usual adapter is a subprocess that it connects to, and a replay may do neither.
    host, port = debugpy.listen(("127.0.0.1", int(choice)), in_process_debug_adapter=True)
    print(f"Waiting for a debugger to attach to {host}:{port}", file=sys.stderr, flush=True)
    debugpy.wait_for_client()


def at_crash(choice: str, error: BaseException) -> None:
    if choice == PDB:
        traceback.print_exception(error)
        pdb.post_mortem(error.__traceback__)


def at_stop(choice: str, result: Result) -> None:
    """Where the code asked what the flight can't answer."""
    print(f"{result.verdict}: {result.reason}")
    if not (frame := next(sites.app_frames(), None)):
        return
    if choice == PDB:
        debugger = pdb.Pdb()
        debugger.reset()
        debugger.interaction(frame, None)
    else:
        sys.setprofile(lambda *_: _suspend(frame))  # nothing is traced inside this, so the debugger can't stop itself
        sys.getprofile()


def _suspend(frame: FrameType) -> None:
    """`debugpy.breakpoint()` would stop in our own frame, which a client skips as a library's."""
    sys.setprofile(None)
    pydevd, thread = sys.modules["pydevd"], threading.current_thread()
    attached = pydevd.get_global_debugger()
    attached.set_suspend(thread, pydevd.CMD_SET_BREAK)
    attached.do_wait_suspend(thread, frame, "line", None)
