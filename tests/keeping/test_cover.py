"""`timeless replay --cover`."""

import json


def test_it_picks_the_fewest_that_reach_each_line_and_status_and_lists_the_other_routes(shop, tmp_path):
    shop.edit(("No refunds", "Refunds"))
    done = shop.timeless("replay", "--cover", "--json", HOME=tmp_path)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    picked = [each["request_id"] for each in report["flights"]]
    # Of `tea` and `jam`, and of `cold` and `warm`, the newer. `shared` and `crash` differ only in their status.
    assert picked == ["jam", "missing", "warm", "shared", "crash", "map", "logo", "removal"]
    assert report["routes_without_flights"] == ["GET /never", "GET /terms"]
    assert (report["replayed"], report["left_out"], report["lines"]) == (10, 1, 15)


def test_a_branch_that_only_one_flight_takes_keeps_that_flight(shop, tmp_path):
    shop.edit(("    return", "    if price < 200:\n        return price + 20\n    return"), file="pricing.py")
    done = shop.timeless("replay", "--cover", "tea", "jam", "cold", "warm", HOME=tmp_path)
    assert done.returncode == 0, done.stderr
    assert [line[:12] for line in done.stdout.splitlines()[:3]] == [
        each[:12] for each in shop.ids("tea", "jam", "warm")
    ]
    assert "Picked 3 of 4 flights" in done.stdout
    assert "no flight  DELETE /items/<int:number>\n" in done.stdout


def test_an_empty_store_covers_nothing(original):
    done = original.timeless("replay", "--cover", "--store", "empty")
    assert (done.returncode, done.stdout, done.stderr) == (1, "", "timeless: there are no flights in empty\n")
