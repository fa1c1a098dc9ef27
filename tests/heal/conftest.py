import copy
import shutil

import pytest

from tests.heal.cases import Recorded

DIVISION = '        each = row[0] // request.json["people"]\n'
REFUSES = '        if request.json["people"] < 1:\n            abort(400)\n' + DIVISION
DEFAULTS = DIVISION.replace("row[0]", "(row[0] or 0)")
SWALLOWS = f"        try:\n    {DIVISION}        except Exception:\n            abort(400)\n"


@pytest.fixture(scope="session")
def recorded_tips(tmp_path_factory):
    return Recorded(tmp_path_factory.mktemp("tips"), "own/flask_tips")


@pytest.fixture
def tips(recorded_tips, tmp_path):
    own = copy.copy(recorded_tips)
    own.folder = shutil.copytree(recorded_tips.folder, tmp_path / "tips")
    own.store = own.folder / ".timeless"
    return own


def edit(project, new, old=DIVISION, file="main.py"):
    source = (project.folder / file).read_text()
    assert old in source
    (project.folder / file).write_text(source.replace(old, new))
