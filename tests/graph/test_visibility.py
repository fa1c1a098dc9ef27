"""A filter that keeps rows from the public may change, and may not go."""

import pytest

from tests.graph.projects import cases, verdict

LIST, ONE = "return answer(db.query(Project).filter({}).all())", "return answer(db.query(Project).filter({}).one())"
SQL = 'return answer(db.execute(text("SELECT * FROM project {}")).all())'
VALUES = "return answer(list(Project.objects.filter({}).values()))"
PAGE = "return render(request, 'a.html', {{'it': get_object_or_404(Project, {})}})"
FETCHED = "project = db.get(Project, key)\n{}\nreturn answer(project)"
BUSY = FETCHED.format(
    "if not project{}:\n    abort(404)\nif project.archived or project.name == other:\n    abort(410)"
)
NAMED = "project = db.get(Project, key)\nreturn answer({{'name': project.name if project.published else None{}}})"
SHOWN = "Project.published == True"
HARMFUL = cases(
    [
        (LIST, SHOWN, ""),
        (LIST, "Project.is_private.is_(False), Project.name == other", "Project.name == other"),
        (LIST, f"{SHOWN}, ~Project.is_private", SHOWN),
        (LIST, "Project.status == 'published'", ""),
        (LIST, "Project.status != 'draft'", ""),
        (LIST, "Project.owner_id.is_(None)", ""),
        (ONE, f"Project.id == key, {SHOWN}", "Project.id == key"),
        (FETCHED, "if not project.published:\n    abort(404)", ""),
        (BUSY, " or not project.published", ""),
        (SQL, "WHERE published = 1", ""),
        (SQL, "WHERE NOT is_private AND archived", "WHERE archived"),
        ("return answer([each for each in db.query(Project) {}])", "if each.published", ""),
    ],
    [
        (VALUES, "published=True", ""),
        (VALUES, "is_private=False, archived=False", "archived=False"),
        (PAGE, "pk=key, published=True", "pk=key"),
    ],
)
HARMLESS = cases(
    [
        (LIST, SHOWN, "Project.published.is_(True), Project.name == other"),
        (LIST, SHOWN, "Project.status == 'live'"),
        (LIST, "Project.published == False", SHOWN),
        (LIST, "Project.published == False", ""),
        (LIST, "Project.status == 'published'", "Project.status.in_(['published', 'featured'])"),
        (LIST, f"{SHOWN}, Project.archived == False", SHOWN),
        (LIST, "Project.status == 'open'", ""),
        (LIST, SHOWN, "Project.published == True if other else Project.published"),
        ("return answer(db.query(Project){}.all())", f".filter({SHOWN})", ".filter(unknown_filter())"),
        ("rows = db.query(Project)\n{}\nreturn answer(rows.all())", f"if other:\n    rows = rows.filter({SHOWN})", ""),
        ("return answer([each for each in db.query(Project){}])", f".filter({SHOWN})", " if each.published"),
        (f"return answer([db.query(Project).filter({SHOWN}).all(), {{}}])", "0", "db.query(Project).count()"),
        (NAMED, "", ", 'id': project.owner_id"),
        (BUSY, " or not project.published", " or project.status != 'live'"),
        (SQL, "WHERE published = 1", "WHERE published IS TRUE"),
        (SQL, "WHERE published = 1", "WHERE coalesce(published, false)"),
    ],
    [
        (VALUES, "published=True", "Q(published=True) | Q(owner=me)"),
        (VALUES, "published=True, archived=False", "published=True"),
        (VALUES, "published=True", "owner=me"),
    ],
)


@pytest.mark.parametrize(("framework", "body", "old", "new"), HARMFUL + HARMLESS)
def test_an_edit_is_blocked_just_if_it_drops_the_filter(framework, body, old, new):
    found, reasons = verdict(framework, body.format(old), body.format(new), is_open=True)
    assert (found == "blocked") == ((framework, body, old, new) in HARMFUL), reasons


@pytest.mark.parametrize(("framework", "body", "old"), cases([(LIST, SHOWN)], [(VALUES, "published=True")]))
def test_it_may_go_where_the_caller_is_signed_in(framework, body, old):
    assert verdict(framework, body.format(old), body.format("")) == ("passed", [])
