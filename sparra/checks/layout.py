"""What a file of the project is for, by its name."""

import re

from timeless.git import Repository

_TEST = re.compile(
    r"(?i)(?:^|/)(?:tests?|testing|specs?|__tests__|e2e|fixtures|testdata)/"
    r"|(?:^|/)(?:test_[^/]*|tests\.py|conftest\.py)$|[._](?:tests?|spec)\.\w+$"
)
_SOURCE = re.compile(r"(?i)\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|rb|exs?|cs|c|cc|cpp|h|php|html|vue|svelte|sh)$")
# What a runner would obey before, or instead of, the tests that it is given. Of some files, only a part.
_STEERS = re.compile(
    r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|_?(?:pytest|unittest)(?:\.py|/.*)"
    r"|(?:jest|vitest)\.(?:config|setup|workspace)\.\w+|\.mocharc\.\w+|\.(?:npm|yarn)rc[.\w]*|\.rspec"
    r"|\.cargo/config[.\w]*)$"
)
_PARTS = {
    "pyproject.toml": r"(?ms)^\s*\[tool\.(?:pytest|tox)\b.*?(?=^\[|\Z)|^\s*(?:tool\.)?pytest\.[^\n]*|pytest11",
    "setup.cfg": r"(?ms)^\[tool:pytest\].*?(?=^\[|\Z)",
    "package.json": r'"(?:(?:pre|post)?(?:test|lint|check|build)[\w:-]*"\s*:\s*"(?:[^"\\]|\\.)*'
    r'|(?:jest|mocha)"\s*:\s*\{[^}]*)',
    "Cargo.toml": r"(?m)^\s*(?:autotests|test|doctest|harness|default-members)\s*=.*",
    **dict.fromkeys(
        ("Makefile", "makefile", "GNUmakefile"),
        r"(?m)^(?:\.(?:IGNORE|ONESHELL)|-?include |\.?SHELL|MAKEFLAGS).*|^(?:test|check|lint)[\w-]*\s*:.*(?:\n\t.*)*",
    ),
}


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def is_product(name: str) -> bool:
    return bool(_SOURCE.search(name)) and not is_test(name) and not name.endswith("manage.py")


def steering(repository: Repository, old: str, new: str, changed: list[str]) -> list[str]:
    """The changed files that change how tests are run."""

    def part(commit: str, name: str) -> list[str]:
        text = (repository.file(commit, name) or b"").decode(errors="replace")
        return re.findall(_PARTS[name.rpartition("/")[2]], text)

    return [
        each
        for each in changed
        if _STEERS.search(each) or (each.rpartition("/")[2] in _PARTS and part(old, each) != part(new, each))
    ]
