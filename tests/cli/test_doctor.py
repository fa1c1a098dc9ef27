import json

import pytest

from tests.harness import Project

APP = """
import json, subprocess
import openai, pymongo.errors
import mystery
from http import HTTPStatus
from sqlalchemy import text
from shop import orders
raise SystemExit("the doctor runs nothing")
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("doctor"), APP)
    files = {
        "shop/orders.py": "\ufeffimport redis\r\ndef late():\r\n    from http import client\r\n",
        "scripts/tool.py": "import ftplib\n",
        "tests/test_shop.py": "import grpc\n",
        "env/pyvenv.cfg": "",
        "env/lib/other.py": "import zmq\n",
    }
    for name, text in files.items():
        (project.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (project.folder / name).write_bytes(text.encode())
    return project


def test_each_library_gets_a_status(project):
    found = {each["name"]: each for each in json.loads(project.timeless("doctor", "--json").stdout)}
    assert {name: each["status"] for name, each in found.items()} == {
        **dict.fromkeys(["openai", "redis", "sqlalchemy"], "recorded"),
        **dict.fromkeys(["ftplib", "http", "pymongo", "subprocess"], "not recorded"),
        "mystery": "unknown",
    }
    assert found["http"]["imported_at"] == "shop/orders.py:3"
    assert all(each["advice"] for each in found.values() if each["status"] != "recorded")


def test_an_app_narrows_the_search_to_the_code_that_it_leads_to(project):
    done = project.timeless("doctor", "--app", "main:app")
    assert done.returncode == 0
    assert "redis" in done.stdout
    assert "@timeless.recorded" in done.stdout
    assert "ftplib" not in done.stdout


def test_an_unknown_app_is_unusable_input(project):
    done = project.timeless("doctor", "--app", "absent:app")
    assert (done.returncode, "absent is no module" in done.stderr) == (2, True)
