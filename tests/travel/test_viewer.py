"""`timeless ui`, in Chromium. With SCREENSHOTS set to a folder, each page is saved there."""

import os
import re
import shutil

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.harness import free_port
from tests.travel.conftest import MARKUP, edit, git, line_of
from tests.travel.test_time_travel import started
from timeless.flights import container

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def served(recorded, tmp_path_factory):
    recorded.environment = recorded.environment | {"XDG_CACHE_HOME": tmp_path_factory.mktemp("cache")}
    with started(recorded, "ui", "--port", port := free_port()) as (_, until):
        until(f"127.0.0.1:{port}")
        recorded.url = f"http://127.0.0.1:{port}"
        yield recorded


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = shutil.which("chromium") or pytest.skip("Chromium is not installed")
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def page(served, browser):
    """Nothing may run that isn't ours, fail, or be fetched from elsewhere."""
    page, wrong = browser.new_page(base_url=served.url, viewport={"width": 1280, "height": 800}), []
    page.on("dialog", wrong.append)
    page.on("pageerror", wrong.append)
    page.on("console", lambda message: wrong.extend([message.text] * ("Content Security" in message.text)))
    page.on("request", lambda request: wrong.extend([request.url] * (not request.url.startswith(served.url))))
    yield page
    page.close()
    git(served, "checkout", "-q", "--", "main.py")
    assert not wrong


def look(page, name):
    page.wait_for_load_state()
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("[...document.images].every((each) => each.naturalWidth)")
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def open_flight(page, project, name):
    page.goto(f"/flights/{project.flight(name).id}")


def test_flights_are_filtered_and_opened_by_keyboard(page):
    page.goto("/")
    expect(page.locator("tbody tr")).to_have_count(5)
    look(page, "flights")
    page.keyboard.press("/")
    page.keyboard.type("SCORES\n")
    expect(page.locator("h1")).to_have_text("Flights 1 of 5")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("201 POST /scores")
    expect(page.locator("#redacted")).to_contain_text("email")
    page.wait_for_load_state()
    assert "ada@" not in page.content()
    page.goto("/?status=5xx&route=/av*")
    expect(page.locator("tbody tr")).to_have_count(2)
    assert page.goto("/?since=someday").status == 400
    expect(page.get_by_role("alert")).to_contain_text("Since: expected an age")


def test_failures_are_grouped(page):
    page.goto("/")
    page.keyboard.press("2")
    expect(page.locator("tbody tr").first).to_contain_text("ZeroDivisionError at main.py")
    look(page, "failures")
    page.get_by_role("link", name="2", exact=True).click()
    expect(page.locator("h1")).to_have_text("Flights 2 of 5")


def test_a_flight_is_a_waterfall_by_lane(page, served):
    open_flight(page, served, "red")
    assert len(page.locator(".waterfall h3").all_inner_texts()) == 2
    expect(query := page.locator(".waterfall details", has_text="SELECT points")).to_contain_text(
        f"main.py:{line_of('SELECT points')}"
    )
    query.locator("summary").press("Enter")
    expect(query.get_by_text("2 rows: [3], [5]")).to_be_visible()
    expect(page.locator(".source", has_text="clock")).to_be_visible()
    look(page, "flight")


def test_a_replay_shows_its_verdict_with_both_sides(page, served):
    open_flight(page, served, "red")
    page.keyboard.press("r")
    expect(page.locator("#verdict .status")).to_have_text("match")
    edit(served, "total = 0", "total = 6")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#verdict .status")).to_have_text("differs")
    page.wait_for_load_state()
    assert [each.strip() for each in page.locator(".changed td").all_inner_texts()] == [
        '"average": 4.0,',
        '"average": 7.0,',
    ]
    look(page, "differs")
    edit(served, "SELECT points", "SELECT bonus")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#verdict mark")).to_have_text(["point", "bonu"])
    look(page, "diverged")
    edit(served, "import hmac", "import absent")
    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("alert")).to_contain_text("absent")


def test_a_trace_is_stepped_forwards_and_backwards(page, served):
    served.replay("red", "--trace")
    open_flight(page, served, "red")
    page.get_by_role("link", name="Step through").click()
    page.locator("#source div", has_text="return total /").click()
    total = page.locator("#locals dt:text-is('total') + dd")
    for key, value in (("", "8"), ("ArrowLeft", "8"), ("ArrowLeft", "3"), ("ArrowRight", "8")):
        page.keyboard.press(key) if key else None
        expect(total).to_have_text(value)
    expect(page.locator("#stack code")).to_have_text(["mean", "average"])
    expect(page.locator("#calls")).to_contain_text("2 rows")
    look(page, "trace")
    page.keyboard.press("Home")
    expect(page.locator("#locals dt")).to_have_text(["request"])


def test_a_routes_picture_shows_what_flights_have_exercised(page, served):
    page.goto("/routes")
    expect(page.locator("tbody tr")).to_have_count(3)
    look(page, "routes")
    open_flight(page, served, "added")
    page.get_by_role("link", name="Route", exact=True).click()
    page.wait_for_url("**/route?*")  # a click returns before the page has loaded, and `all` doesn't wait
    states = {
        each.locator("title").text_content(): each.locator(".state").text_content()
        for each in page.locator(".picture g").all()
    }
    assert (states["insert scores"], states["delete scores"]) == ("done in 1 flight", "no flight shows it done")
    assert [state for text, state in states.items() if "API_KEY" in text] == ["passed in 1 flight"]
    look(page, "route")
    edit(served, "    given = await", "    import unknown\n    unknown.authorize(request)\n    given = await")
    page.reload()
    expect(page.locator(".picture g.warn")).to_contain_text("unknown")


def test_a_fix_is_checked_and_its_evidence_shown(page, served):
    edit(served, "len(points)", "len(points) if points else None")
    open_flight(page, served, "blue")
    page.get_by_role("button", name="Check my fix").click(timeout=120_000)
    expect(page.locator("h1")).to_have_text(re.compile("(proven|simulated) GET /average"))
    expect(page.locator(".card.good")).to_have_count(3)
    look(page, "fix")
    page.keyboard.press("4")
    expect(page.locator("tbody tr")).to_contain_text("ZeroDivisionError")
    look(page, "fixes")


def test_a_flight_full_of_markup_stays_text(page, served):
    def is_text(where="main"):
        expect(page.locator(where)).to_contain_text("<img src=x onerror=alert(1)><script>alert(2)</script>")
        assert (
            page.locator("main img, main script:not([src])").count(),
            "\u202e" in page.locator("main").inner_text(),
        ) == (0, False)

    for path in ("/", "/failures"):
        page.goto(path)
        is_text()
    page.goto("/")
    page.get_by_label("Search").fill(MARKUP)
    page.keyboard.press("Enter")
    page.wait_for_url("**/?*")
    expect(page.get_by_label("Search")).to_have_value(MARKUP)
    page.locator("[data-row]").click()
    is_text(".waterfall")
    edit(served, "ValueError(text)", "KeyError(text)")
    page.get_by_role("button", name="Replay").click()
    is_text("#verdict .diff")
    look(page, "markup")
    page.get_by_role("button", name="Step through").click()
    expect(page.locator("#count")).to_contain_text("1 /")
    page.keyboard.press("e")
    is_text("#locals")
    is_text("#outcome")


def test_it_follows_the_systems_theme_and_the_users(page, served):
    def is_dark():
        return (
            int(re.search(r"\d+", page.evaluate("getComputedStyle(document.documentElement).backgroundColor"))[0]) < 99
        )

    open_flight(page, served, "blue")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    look(page, "dark")
    page.get_by_role("button", name="Theme").click()
    page.set_viewport_size({"width": 390, "height": 800})
    page.reload()
    assert not is_dark()
    look(page, "narrow")


def test_new_and_damaged_flights_show_up_and_long_lists_have_pages(page, served):
    flight, folder = served.flight("red"), served.store / "more"
    folder.mkdir()
    (folder / "cut.flight").write_bytes(b"TMLS")
    for number in range(1, 120):
        flight_id, data = container.pack(flight._replace(time_ns=number))
        (folder / f"{flight_id}.flight").write_bytes(data)
    try:
        for _ in range(100):
            page.goto("/?status=200")
            if page.get_by_role("link", name="Next").count():
                break
            page.wait_for_timeout(200)
        page.get_by_role("link", name="Next").click()
        expect(page.locator("tbody tr")).to_have_count(20)
        expect(page.get_by_text("Files that can't be read: 1")).to_be_visible()
    finally:
        shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1"}, 200),
        ({"host": "elsewhere.example"}, 403),
        ({"host": "127.0.0.1.elsewhere.example:80"}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
    ],
    ids=range(6),
)
def test_other_hosts_and_origins_are_refused(served, headers, status):
    with httpx.Client(base_url=served.url, trust_env=False, headers=headers) as client:
        assert (client.get("/").status_code, client.post("/flights/none").status_code) == (
            status,
            404 if status == 200 else 403,
        )
