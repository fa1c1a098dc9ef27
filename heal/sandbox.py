"""The operating system's sandbox, for a model's commands and the code that it wrote. Only what is named is inside."""

import functools
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from timeless.errors import UnusableInput

_BASICS = ("--die-with-parent", "--new-session", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix")
_SYSTEM_SECRETS = "shadow shadow- gshadow gshadow- ssh ssl/private environment pip.conf npmrc".split()
_PACKAGES = (
    ".local/lib .cargo/registry .cargo/git .rustup .m2/repository .gradle/caches .nuget/packages go/pkg/mod".split()
)
_HOME_SECRETS = ".cargo/credentials .cargo/credentials.toml".split()
_INSTALLED = ("lib", "libexec", "pkg", "share", "versions")
_OURS = ("timeless", "recorders", "virtualizers", "sparda", "heal", "sparra")
_SECRET_FILE = re.compile(r"(?i)(?:^|/)\.env|\.(?:pem|key)$|secret")


def lack() -> str:
    """Why there is no sandbox here, if there is none."""
    if not shutil.which("bwrap"):
        return "it needs bubblewrap, on Linux"
    probe = ["bwrap", *_BASICS, "--unshare-net", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    done = subprocess.run(probe, capture_output=True, text=True, check=False)
    return f"bubblewrap doesn't start ({done.stderr.strip()}), and needs user namespaces" * bool(done.returncode)


def require() -> None:
    if why := lack():
        raise UnusableInput(
            f"there is no sandbox here: {why}. --no-sandbox lets a model's commands and code run with all your rights"
        )


def secrets(root: Path, ignored: Iterable[str]) -> list[Path]:
    return [root / name for name in ignored if _SECRET_FILE.search(name)]


def _python() -> list[Path]:
    """The interpreter, its packages, and Timeless itself, which an editable install keeps elsewhere."""
    ours = (Path(__file__).parents[1] / name for name in _OURS)
    entries = (Path(each) for each in sys.path if os.path.isabs(each))
    return [Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable).resolve().parent, *entries, *ours]


def _programs(home: Path) -> Iterator[Path]:
    """The folders of PATH, each with the rest of its installation."""
    for entry in (Path(each) for each in os.get_exec_path() if os.path.isabs(each) and os.path.isdir(each)):
        is_shared = entry.parent in (home, home / ".local")  # it holds links to installations
        for folder in [entry, *(each.resolve().parent for each in (entry.iterdir() if is_shared else ()))]:
            yield folder
            if folder.name in ("bin", "sbin", "shims") and any((folder.parent / each).is_dir() for each in _INSTALLED):
                yield folder.parent


@functools.lru_cache(1)
def _machine(home: Path, *search_paths: str) -> list[Path]:
    found = [*_python(), *_programs(home), *(home / name for name in _PACKAGES)]
    too_wide = {home, home / ".local", *home.parents, Path("/tmp"), Path("/var"), Path("/run")}
    own = [each for each in found if each not in too_wide and not any(map(each.is_relative_to, _SYSTEM))]
    return [*map(Path, _SYSTEM), *(each for each in dict.fromkeys(own) if {*own}.isdisjoint(each.parents))]


class Walls(NamedTuple):
    """The system and its programs can always be read. The home folder and /tmp are empty, and last one command."""

    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    moved: Mapping[Path, Path] = {}  # a place, and the folder that can be written there in its stead
    has_network: bool = False

    def _mounts(self) -> dict[Path, tuple[str, ...]]:
        """Of those at one place the last counts, and a deeper one covers its part of another."""
        home = Path.home()
        mounts: dict[Path, tuple[str, ...]] = dict.fromkeys({Path("/tmp"), home} - {Path("/")}, ("--tmpfs",))
        machine = _machine(home, *sys.path, *os.get_exec_path())
        machine = [each for each in machine if not any(map(each.is_relative_to, self.moved))]
        resolver = [Path("/etc/resolv.conf").resolve()] * self.has_network
        for flag, places in (("--ro-bind", [*machine, *resolver, *self.readable]), ("--bind", self.writable)):
            mounts |= {each: (flag, str(each)) for each in places if each.exists()}
        mounts |= {place: ("--bind", str(folder)) for place, folder in self.moved.items()}
        private = [*(Path("/etc", name) for name in _SYSTEM_SECRETS), *(home / name for name in _HOME_SECRETS)]
        private += [each / name for each in machine for name in (".env", ".git", ".sparra")]  # an installed checkout's
        for secret in (each.resolve() for each in (*private, *self.hidden) if each.exists()):
            cover = ("--tmpfs",) if secret.is_dir() else ("--ro-bind", os.devnull)
            # A mount may be of a link, and so show the secret under another name.
            for place, how in list(mounts.items()):
                if how[0] != "--tmpfs" and secret.is_relative_to(source := Path(how[1]).resolve()):
                    shown = place / secret.relative_to(source)
                    if next(each for each in (shown, *shown.parents) if each in mounts) == place:
                        mounts[shown] = cover
        return mounts

    def command(self, *options: str) -> list[str]:
        """The words that go before a command's own."""
        ordered = sorted(self._mounts().items(), key=lambda mount: len(mount[0].parts))
        return [
            *("bwrap", *_BASICS, *["--unshare-net"] * (not self.has_network), "--proc", "/proc", "--dev", "/dev"),
            *(word for place, how in ordered for word in (*how, str(place))),
            *options,
            "--",
        ]
