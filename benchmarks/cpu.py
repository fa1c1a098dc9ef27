"""CPU per request against the bare app, for Timeless and its peers: `python benchmarks/cpu.py [ROUNDS [TOOL...]]`.

Each tool has a process of its own. Short batches alternate between them, so that a noisy machine slows all alike.
"""

import random
import statistics
import subprocess
import sys
from contextlib import ExitStack

from bench import row, shop

BATCHES = {"ping": 200, "orders": 30, "checkout": 15}
TOOLS = {
    "bare": (["meter.py", "bare"], {}),
    "bare-again": (["meter.py", "bare"], {}),
    "timeless": (["meter.py", "timeless"], {}),
    "timeless-sampled-out": (["meter.py", "timeless"], {"TIMELESS_SAMPLE": "0"}),
    "retrace": (["-m", "retracesoftware", "--recording", "shop.retrace", "--", "meter.py", "bare"], {}),
    "sentry": (["meter.py", "sentry"], {}),
    "opentelemetry": (["meter.py", "opentelemetry"], {}),
}


def batch(meter, route):
    print(route, BATCHES[route], file=meter.stdin, flush=True)
    return float(meter.stdout.readline())


def main(rounds="41", *chosen):
    tools, pipes = ["bare", *(chosen or list(TOOLS)[1:])], dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    times = {(tool, route): [] for tool in tools for route in BATCHES}
    with shop() as place, ExitStack() as stack:
        meters = {
            tool: stack.enter_context(
                place.start(sys.executable, *TOOLS[tool][0], environment=place.database(tool) | TOOLS[tool][1], **pipes)
            )
            for tool in tools
        }
        for number in range(int(rounds) + 2):
            for route in BATCHES:
                for tool in random.Random(number).sample(tools, len(tools)):
                    seconds = batch(meters[tool], route)
                    times[tool, route] += [seconds] * (number >= 2)  # the first two warm up
    row("CPU per request", *BATCHES)
    row("bare, ms", *(f"{1000 * statistics.median(times['bare', route]):.2f}" for route in BATCHES))
    for tool in tools[1:]:
        ratios = (map(float.__truediv__, times[tool, route], times["bare", route]) for route in BATCHES)
        row(tool, *(f"{statistics.median(each):.2f}" for each in ratios))


main(*sys.argv[1:])
