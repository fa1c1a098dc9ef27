"""`timeless replay --against`."""

import json
import shutil

import pytest

from tests.keeping.shop import git

DEARER = ("+ 20", "+ 25")
ITEM = "GET /items/<int:number>"
# What setuptools installs for `pip install -e`, when it can't just add a folder to the path.
EDITABLE = """
import importlib.util, sys

class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.util.spec_from_file_location(name, {file!r}) if name == "pricing" else None

sys.meta_path.append(Finder)
"""


def against(shop, *names, reference="HEAD", **environment):
    done = shop.timeless("replay", "--against", reference, "--json", *names, **environment)
    assert done.returncode in (0, 1), done.stderr
    return done.returncode, json.loads(done.stdout)


def state(folder):
    return {file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes()) for file in folder.rglob("*")}


def test_changes_are_grouped_by_route_and_cause_and_the_checkout_is_untouched(shop):
    base = git(shop.folder, "rev-parse", "HEAD")
    shop.edit(("abort(404)", "abort(410)"), ("No refunds", "Refunds"))
    shop.commit()
    shop.edit(('item WHERE id = ?", (number,))\n    return', 'item")\n    return'))
    git(shop.folder, "add", "main.py")
    shop.edit(("return price + 20", "from taxes import TAX\n    return price + TAX"), file="pricing.py")
    (shop.folder / "taxes.py").write_text("TAX = 25\n")
    before = state(shop.folder)

    code, report = against(shop, reference="HEAD~1")
    assert state(shop.folder) == before
    assert (code, report["base"], report["compared"], report["unchanged"]) == (1, base, 11, 6)
    groups = {(group["route"], group["cause"].partition(" at ")[0]): group for group in report["changes"]}
    assert {key: group["flights"] for key, group in groups.items()} == {
        (ITEM, "another body"): shop.ids("tea", "jam"),
        (ITEM, "status 404 is now 410"): shop.ids("missing"),
        ("GET /terms", "another body"): shop.ids("terms"),
        ("DELETE /items/<int:number>", "another call"): shop.ids("removal"),
    }
    assert {'-  "total": 120', '+  "total": 125'} <= set(groups[ITEM, "another body"]["example"])
    assert {"-No refunds.", "+Refunds."} <= set(groups["GET /terms", "another body"]["example"])


def test_what_the_base_changed_and_a_crash_that_is_gone_fail_nothing(shop):
    shop.edit(DEARER, file="pricing.py")
    shop.edit(("SELECT code FROM", "SELECT upper(code) FROM"))
    shop.commit()
    shop.edit(("120 // people", "120 // (people or 1)"))
    done = shop.timeless("replay", "--against", "main", "tea", "cold", "crash")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "GET /share/<int:people>\n  1 flight: no longer raises an exception (it failed on the base)" in done.stdout
    assert "no evidence  1 flight: on the base, the code asked something else" in done.stdout
    assert done.stdout.endswith(": 1 changed, 1 unchanged.\n")


@pytest.mark.parametrize("installed", ["PYTHONPATH", "editable"])
def test_the_base_never_gets_the_candidates_code(shop, tmp_path, installed):
    (library := shop.folder / "library").mkdir()
    (shop.folder / "pricing.py").rename(library / "pricing.py")
    shop.commit()
    shop.edit(DEARER, file="library/pricing.py")
    (tmp_path / "sitecustomize.py").write_text(EDITABLE.format(file=str(library / "pricing.py")))
    code, report = against(shop, "tea", PYTHONPATH=library if installed == "PYTHONPATH" else tmp_path)
    assert code == 1
    assert {'-  "total": 120', '+  "total": 125'} <= set(report["changes"][0]["example"])


@pytest.mark.parametrize("installed", ["worktree", "site-packages"])
def test_neither_side_gets_a_copy_that_is_installed_elsewhere(shop, tmp_path, installed):
    (package := shop.folder / "src" / "pricing").mkdir(parents=True)
    (shop.folder / "pricing.py").rename(package / "__init__.py")
    shop.commit()
    git(shop.folder, "worktree", "add", "--quiet", tmp_path / "worktree")
    shutil.copytree(package.parent, tmp_path / "site-packages" / "src")
    shop.edit(DEARER, file="src/pricing/__init__.py")
    code, report = against(shop, "tea", PYTHONPATH=tmp_path / installed / "src")
    assert (code, '+  "total": 125' in report["changes"][0]["example"]) == (1, True)


def test_it_fails_if_no_flight_could_be_compared(shop):
    shop.edit(("SELECT code FROM", "SELECT upper(code) FROM"))
    shop.commit()
    code, report = against(shop, "cold")
    assert (code, report["compared"], [each["id"] for each in report["no_evidence"]]) == (1, 0, shop.ids("cold"))

    done = shop.timeless("replay", "--against", "HEAD", "--store", "empty")
    assert done.returncode == 1
    assert "no flight could be compared" in done.stdout
    assert "there are no flights in empty" in done.stderr


def test_a_route_that_worked_in_production_and_fails_on_both_sides_is_not_unchanged(shop):
    shop.edit(("return price + 20", "return price + int(open('built.txt').read())"), file="pricing.py")
    shop.edit(("120 // people", "120 // (people - 4) // people"))  # production has this failure too
    shop.commit()
    code, report = against(shop, "tea", "missing", "terms")
    assert (code, report["compared"], [each["id"] for each in report["no_evidence"]]) == (1, 2, shop.ids("tea"))
    assert report["unchecked"].startswith(f"{ITEM} worked in production")
    assert "FileNotFoundError" in report["unchecked"]
    assert against(shop, "shared", "crash", "terms")[0] == 0
    (shop.folder / "built.txt").write_text("20")
    assert against(shop, "tea", "terms")[0] == 0


def test_a_candidate_that_cannot_be_imported_has_no_excuse(shop):
    (shop.folder / "pricing.py").unlink()
    done = shop.timeless("replay", "--against", "HEAD", "--json", "crash")
    assert (done.returncode, json.loads(done.stdout)["changes"][0]["excuse"]) == (2, None)
    assert "No module named 'pricing'" in done.stderr


def test_an_unknown_commit_is_unusable_input(original):
    done = original.timeless("replay", "--against", "nonesuch")
    assert (done.returncode, done.stderr) == (2, "timeless: `nonesuch` is not a commit of this repository\n")
