"""What a file of the project is for, by its name."""

import re

_TEST = re.compile(
    r"(?i)(?:^|/)(?:tests?|testing|specs?|__tests__|e2e|fixtures|testdata)/"
    r"|(?:^|/)(?:test_[^/]*|tests\.py|conftest\.py)$|[._](?:tests?|spec)\.\w+$"
)
_SOURCE = re.compile(r"(?i)\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|rb|exs?|cs|c|cc|cpp|h|php|html|vue|svelte|sh)$")
# What pytest would obey before, or instead of, the tests that it is given.
_STEERS_PYTEST = re.compile(r"(?:^|/)(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.ini|_?pytest(?:\.py|/.*))$")


def is_test(name: str) -> bool:
    return bool(_TEST.search(name))


def is_product(name: str) -> bool:
    return bool(_SOURCE.search(name)) and not is_test(name) and not name.endswith("manage.py")


def steers_pytest(name: str) -> bool:
    return bool(_STEERS_PYTEST.search(name))
