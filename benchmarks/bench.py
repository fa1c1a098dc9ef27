"""What the benchmarks share: a copy of the shop in a scratch folder, and how a figure is printed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

TIMELESS = str(Path(sys.executable).with_name("timeless"))


class Shop:
    def __init__(self, folder, stub):
        self.folder = folder
        self.environment = {"PATH": os.environ["PATH"], "WORKLOAD_STUB": stub}

    def start(self, *command, environment=(), **options):
        variables = self.environment | dict(environment)
        return subprocess.Popen(command, cwd=self.folder, env=variables, text=True, **options)

    def run(self, *command, environment=(), stdin="", code=0):
        """Gives what a command printed, and the seconds that it took."""
        began, pipes = time.perf_counter(), dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.start(*command, environment=environment, **pipes) as process:
            output, errors = process.communicate(stdin)
        assert process.returncode == code, output + errors
        return output, time.perf_counter() - began

    def python(self, code, **environment):
        return self.run(sys.executable, "-c", code, environment=environment)

    def database(self, name):
        """A seeded database of its own, as an environment."""
        environment = {"WORKLOAD_DB": f"sqlite:///{name}.db"}
        self.run(sys.executable, "seed.py", environment=environment)
        return environment


@contextmanager
def shop():
    with tempfile.TemporaryDirectory(prefix="timeless-bench-") as name:
        folder = Path(shutil.copytree(Path(__file__).with_name("shop"), Path(name, "shop")))
        with subprocess.Popen([sys.executable, "stub.py", "0"], cwd=folder, stdout=subprocess.PIPE, text=True) as stub:
            try:
                yield Shop(folder, f"http://127.0.0.1:{stub.stdout.readline().strip()}")
            finally:
                stub.terminate()


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
