import json
import os
import subprocess
import sys
import textwrap

import pytest

SPARDA = [sys.executable, "-P", "-c", "from sparda.cli.main import main; main()"]
NOTES = """
import os

import jwt
from fastapi import Depends, FastAPI, Header, HTTPException
from sqlalchemy import Column, ForeignKey, Integer, String
from sqlalchemy.orm import DeclarativeBase, Session

app = FastAPI()


class Base(DeclarativeBase): ...


class Note(Base):
    __tablename__ = "note"
    id = Column(Integer, primary_key=True)
    slug = Column(String, unique=True)
    owner_id = Column(Integer, ForeignKey("user.id"))


def caller_id(authorization: str = Header()):
    try:
        return jwt.decode(authorization, os.environ["KEY"], algorithms=["HS256"])["sub"]
    except jwt.InvalidTokenError:
        raise HTTPException(401)


@app.delete("/notes/{note_id}")
def remove(note_id: int, me=Depends(caller_id), db: Session = Depends(Session)):
    note = db.get(Note, note_id)
    if note.owner_id != me:
        raise HTTPException(403)
    db.delete(note)
    db.commit()
"""
OWNER_CHECK = "    if note.owner_id != me:\n        raise HTTPException(403)\n"
OPEN_WRITE = """

@app.post("/wipe")
def wipe(db: Session = Depends(Session)):
    db.query(Note).delete()
"""


class Repo:
    def __init__(self, folder):
        self.folder = folder / "repo"
        self.folder.mkdir()
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}

    def write(self, files):
        for name, text in files.items():
            (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())

    def edit(self, name, old, new):
        text = (self.folder / name).read_text()
        assert old in text
        (self.folder / name).write_text(text.replace(old, new))

    def git(self, *arguments):
        command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.org", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=self.environment, check=True, capture_output=True, text=True
        ).stdout.strip()

    def commit(self):
        self.git("init", "-q")
        self.git("add", "-A")
        self.git("commit", "-qm", "change")
        return self.git("rev-parse", "HEAD")

    def sparda(self, *arguments, within=".", stdin=""):
        return subprocess.run(
            [*SPARDA, *arguments],
            cwd=self.folder / within,
            env=self.environment,
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )

    def json(self, *arguments, **options):
        done = self.sparda(*arguments, "--json", **options)
        return done.returncode, json.loads(done.stdout)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


@pytest.fixture
def notes(repo):
    repo.write({"main.py": NOTES})
    repo.commit()
    return repo
