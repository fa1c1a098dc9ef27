"""The speed of `sparda` on an app: `python benchmarks/graph.py FOLDER`. It works on a copy.

The gate is timed after an edit of each of a seeded sample of the files that hold the routes' handlers and effects.
"""

import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench import row

SPARDA = Path(sys.executable).with_name("sparda")
EDITS = 15
ROUTER = """
from fastapi import APIRouter, Depends, HTTPException
from sqlalchemy import Column, Integer
from shared import Base, caller, session

router = APIRouter(prefix="/thingN")

class ThingN(Base):
    __tablename__ = "thingN"
    id = Column(Integer, primary_key=True)
    owner_id = Column(Integer)

def own(id: int, me=Depends(caller), db=Depends(session)):
    thing = db.get(ThingN, id)
    if not thing or thing.owner_id != me:
        raise HTTPException(403)
    return thing
""" + "".join(
    f'\n@router.{verb}("/{{id}}")\ndef {verb}(thing=Depends(own), db=Depends(session)):\n    db.add(thing)\n'
    for verb in ("get", "post", "put", "patch", "delete")
)
SHARED = """
import jwt
from fastapi import Header
from sqlalchemy.orm import DeclarativeBase, Session

class Base(DeclarativeBase): ...
def session(): return Session()
def caller(token: str = Header()): return jwt.decode(token, "key")["sub"]
"""


def start(folder, *arguments):
    environment = {"PATH": os.environ["PATH"], "XDG_CACHE_HOME": str(folder.parent / "cache")}
    return subprocess.Popen([SPARDA, *arguments], cwd=folder, env=environment, stdout=subprocess.PIPE)


def run(folder, *arguments):
    """Its output and its seconds."""
    began = time.perf_counter()
    with start(folder, *arguments) as process:
        output = process.stdout.read()
    assert process.returncode == 0 or (arguments, process.returncode) == (("gate",), 1), arguments  # it may not judge
    return output, time.perf_counter() - began


def resident(pid):
    """In MB, of a process and its children together. A page that they share counts once."""
    try:
        own = int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
        return own + sum(map(resident, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    except (OSError, TypeError):  # it has just ended
        return 0


def cold(folder):
    """Its seconds, and its peak memory, which has a run of its own since watching it takes time."""
    times, peak = [], 0
    for _ in range(5):
        times.append(run(folder, "ubg")[1])
        shutil.rmtree(folder.parent / "cache")
    with start(folder, "ubg") as process:
        while process.poll() is None:
            peak = max(peak, resident(process.pid))
            time.sleep(0.01)
    return statistics.median(times), peak


def gate(folder):
    for command in ("init -q", "add -A", "-c user.name=b -c user.email=b@example.org commit -qm base"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    routes = json.loads(run(folder, "routes", "--json")[0])
    files = sorted({each["file"] for route in routes for each in (route, *route["effects"])})
    run(folder, "gate")
    times = []
    for name in random.Random(0).sample(files, min(EDITS, len(files))):
        before = (folder / name).read_text()
        # A new statement, at the start of the first function if the file is Python.
        edited = re.sub(r"(?ms)^((?:async )?def .*?:\n)(?=    \S)", r"\1    edited = 1\n", before, count=1)
        added = "\nedited = 1\n" if name.endswith(".py") else "\nconst edited = 1;\n"
        (folder / name).write_text(edited if edited != before else before + added)
        times.append(run(folder, "gate")[1])
        (folder / name).write_text(before)
    return times


def generated(folder, count):
    folder.mkdir()
    main = "".join(f"from thing{n} import router\napp.include_router(router)\n" for n in range(count))
    files = {f"thing{n}": ROUTER.replace("N", str(n)) for n in range(count)}
    for name, text in (
        files | {"shared": SHARED, "main": f"from fastapi import FastAPI\napp = FastAPI()\n{main}"}
    ).items():
        (folder / f"{name}.py").write_text(text)
    return cold(folder)


with tempfile.TemporaryDirectory() as scratch:
    copy = Path(
        shutil.copytree(sys.argv[1], Path(scratch, "app"), symlinks=True, ignore=shutil.ignore_patterns(".git"))
    )
    row("a cold compile", "{:.1f} s, {:.0f} MB".format(*cold(copy)))
    seconds = gate(copy)
    row(
        "the gate after a one-file edit",
        f"median {statistics.median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f} s",
    )
    small, large = generated(Path(scratch, "small"), 100), generated(Path(scratch, "large"), 1000)
    row("ten times the code", f"{large[0] / small[0]:.1f} × the time, {large[1] / small[1]:.1f} × the memory")
