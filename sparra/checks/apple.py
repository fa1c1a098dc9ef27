"""An assertion about an Apple app: Xcode builds it, simctl runs it, and idb uses it."""

import time
from collections.abc import Callable
from typing import Any

import msgspec

from sparra import trees
from sparra.assertions import Action, Apple
from sparra.checks.bench import MAX_PICTURE, Bench, Failed, Seen

UNTESTED = "Sparra's Apple exerciser is untested on macOS"
_LOOKS = 10


class _Frame(msgspec.Struct):
    x: float
    y: float
    width: float
    height: float


class _Element(msgspec.Struct):
    frame: _Frame
    AXLabel: str | None = None
    AXUniqueId: str | None = None
    AXValue: Any = None


def _screen(bench: Bench, device: str, is_ready: Callable[[list[_Element]], bool], step: str) -> list[_Element]:
    for _ in range(_LOOKS):
        ran = bench.need(["idb", "ui", "describe-all", "--udid", device, "--json"])
        try:
            if is_ready(elements := msgspec.json.decode(ran.stdout, type=list[_Element])):
                return elements
        except msgspec.DecodeError:
            raise Failed("idb gave no description of the screen", ran) from None
        time.sleep(0.3)
    raise Failed(f"failed: {step}")


def _act(bench: Bench, device: str, action: Action, step: str) -> None:
    def shows(elements: list[_Element]) -> bool:
        return any(action.text in f"{each.AXLabel or ''}\n{each.AXValue or ''}" for each in elements)

    def named(elements: list[_Element]) -> list[_Element]:
        return [each for each in elements if action.target in (each.AXLabel, each.AXUniqueId)]

    if action.do in ("sees", "lacks"):
        _screen(bench, device, lambda elements: shows(elements) == (action.do == "sees"), step)
        return
    frame = named(_screen(bench, device, lambda elements: bool(named(elements)), step))[0].frame
    middle = (str(round(each)) for each in (frame.x + frame.width / 2, frame.y + frame.height / 2))
    bench.need(["idb", "ui", "tap", "--udid", device, "--", *middle])
    if action.do == "fill":
        bench.need(["idb", "ui", "text", "--udid", device, "--", action.text])


def apple(assertion: Apple, bench: Bench) -> Seen:
    app, simctl, seen = bench.settings.apple, ["xcrun", "simctl"], Seen(notes=[UNTESTED])
    assert app
    source = ["-workspace" if app.project.endswith(".xcworkspace") else "-project", app.project] * bool(app.project)
    target = ["-scheme", app.scheme, "-destination", "generic/platform=iOS Simulator"]
    bench.need(["xcodebuild", *source, *target, "-derivedDataPath", str(bench.scratch), "build"])
    if not (built := sorted(bench.scratch.glob("Build/Products/*-iphonesimulator/*.app"))):
        raise Failed("xcodebuild made no app for the simulator")
    device = bench.need([*simctl, "create", "Sparra", app.device]).stdout.strip()
    try:
        for words in (["bootstatus", device, "-b"], ["install", device, str(built[0])], ["launch", device, app.bundle]):
            bench.need([*simctl, *words])
        for action in assertion.actions:
            _act(bench, device, action, step := " ".join(filter(None, (action.do, action.target, action.text))))
            seen.evidence.append(f"done: {step}")
    except Failed as failure:
        seen.problems, seen.is_unrunnable = failure.seen.problems, failure.seen.is_unrunnable
        seen.evidence += failure.seen.evidence
    finally:
        picture = bench.scratch / "screen.png"
        for words in (["io", device, "screenshot", str(picture)], ["shutdown", device], ["delete", device]):
            bench.run([*simctl, *words])
    seen.add_picture(trees.left(picture, MAX_PICTURE))
    return seen
