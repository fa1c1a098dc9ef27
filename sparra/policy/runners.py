"""The allowlist: each build and test runner, with the options and operands that it may be given."""

from typing import NamedTuple

NONE, PATHS, TASKS, NAMES = "none", "paths", "tasks", "names"


class Runner(NamedTuple):
    operands: str
    switches: str = ""  # options with no value
    values: str = ""  # options with a word or a path
    patterns: str = ""  # options with an expression that picks tests


_PYTEST = Runner(
    PATHS,
    "-q -v -x -s -l --quiet --verbose --exitfirst --lf --ff --last-failed --failed-first --showlocals --no-header "
    "--no-summary --co --collect-only --strict-markers --strict-config --disable-warnings --doctest-modules --cov "
    "--no-cov --cov-branch --full-trace --runxfail --reuse-db --create-db --nomigrations --no-migrations --version",
    "-r -n -W -p -c --rootdir --numprocesses --dist --tb --maxfail --durations --color --capture --ignore "
    "--deselect --timeout --cov --cov-report --cov-fail-under --junitxml --junit-xml --log-level "
    "--log-cli-level --import-mode --asyncio-mode --show-capture --ds",
    "-k -m --ignore-glob",
)
_UNITTEST = Runner(PATHS, "-v -q -f -b --verbose --quiet --failfast --buffer --locals", "-s -t", "-k -p --pattern")
_JEST = Runner(
    PATHS,
    "-i --ci --coverage --runInBand --silent --verbose --bail --run --no-color --no-cache --detectOpenHandles",
    "--maxWorkers --testTimeout --watchAll --watch --reporter",
    "-t --testNamePattern --testPathPattern --testPathPatterns --grep",
)
_SCRIPT = _JEST._replace(
    switches=f"{_JEST.switches} -s -r --if-present --workspaces --recursive --noEmit",
    values=f"{_JEST.values} -w --workspace --filter",
)
_CARGO = Runner(
    NAMES,
    "-q -v --quiet --verbose --release --workspace --all --all-targets --all-features --no-default-features --lib "
    "--bins --tests --doc --examples --locked --offline --frozen --no-fail-fast --no-run --nocapture --exact "
    "--ignored --include-ignored --show-output --no-deps",
    "-p -j -F -D -W --package --jobs --features --test --bin --example --exclude --manifest-path --test-threads --skip",
)
_GO = Runner(
    PATHS,
    "-v -race -cover -short -failfast -json -benchmem -trimpath",
    "-count -timeout -tags -p -parallel -cpu -shuffle -coverprofile -covermode -coverpkg -benchtime -o",
    "-run -skip -bench",
)
_DJANGO = Runner(
    PATHS,
    "-b --noinput --no-input --keepdb --failfast --parallel --buffer --deploy",
    "-v --verbosity --parallel --tag --exclude-tag --settings",
    "-k",
)
_DOTNET = Runner(PATHS, "--no-restore --no-build --nologo", "-c -v -f --configuration --verbosity", "--filter")
_GRADLE = Runner(TASKS, "-q -i --quiet --info --offline --no-daemon --stacktrace --continue", "-x", "--tests")
_MAVEN = Runner(TASKS, "-q -B -o -e -am -ntp --quiet --batch-mode --offline -DskipTests", "-pl -P", "-Dtest")

# By the words that begin the command.
RUNNERS: dict[str, Runner] = {
    "pytest": _PYTEST,
    "python -m unittest": _UNITTEST,
    "python manage.py test": _DJANGO,
    "python manage.py check": _DJANGO,
    "tox": Runner(NONE, "-q -v -p", "-e"),
    "nox": Runner(NONE, "-r -R", "-s --session"),
    "mypy": Runner(PATHS, "--strict --ignore-missing-imports --no-incremental --pretty", "-p -m --python-version"),
    "pyright": Runner(PATHS),
    "flake8": Runner(PATHS, "--count --statistics", "--select --ignore --max-line-length"),
    "ruff check": Runner(PATHS, "-q --quiet --no-cache --no-fix --statistics", "--select --ignore --output-format"),
    "ruff format --check": Runner(PATHS, "-q --diff --no-cache"),
    "black --check": Runner(PATHS, "-q --diff"),
    **{f"{each} test": _SCRIPT for each in ("npm", "pnpm", "yarn", "bun")},
    "npm t": _SCRIPT,
    "jest": _JEST,
    "vitest": _JEST,
    "mocha": _JEST,
    "node --test": Runner(PATHS, "", "--test-concurrency --test-timeout", "--test-name-pattern"),
    "deno test": Runner(PATHS, "--no-check --parallel", "", "--filter"),
    "tsc": Runner(PATHS, "-b --build --noEmit --strict --pretty", "-p --project"),
    "eslint": Runner(PATHS, "--quiet", "--max-warnings --ext"),
    "make": Runner(TASKS, "-k -s -B -j --keep-going --silent --always-make --no-print-directory", "-j -C --jobs"),
    **{f"cargo {each}": _CARGO for each in ("test", "build", "check", "clippy", "bench", "doc", "nextest run")},
    "cargo fmt --check": Runner(NONE, "--all"),
    **{f"go {each}": _GO for each in ("test", "build", "vet")},
    "mvn": _MAVEN,
    "./mvnw": _MAVEN,
    "gradle": _GRADLE,
    "./gradlew": _GRADLE,
    "dotnet test": _DOTNET,
    "dotnet build": _DOTNET,
    "swift test": Runner(NONE, "-v --parallel", "-c", "--filter --skip"),
    "swift build": Runner(NONE, "-v", "-c"),
    "ctest": Runner(NONE, "-V --output-on-failure", "-j --test-dir", "-R -E"),
    "rspec": Runner(PATHS, "--fail-fast", "--tag", "-e --example"),
    "mix test": Runner(PATHS, "--trace", "--only --exclude"),
}
# Those whose next word names a task of the project's own.
SCRIPTS = dict.fromkeys(("npm run", "npm run-script", "pnpm run", "yarn run", "bun run", "pnpm", "yarn"), _SCRIPT)
# Those that start another runner in the project's environment.
LAUNCHERS = {
    "python -m": ("pytest", "mypy", "ruff", "flake8", "black", "tox", "nox"),
    **dict.fromkeys(("uv run", "poetry run", "pdm run"), ("python", "pytest", "mypy", "ruff", "flake8", "black")),
    **dict.fromkeys(("npx", "pnpm exec"), ("jest", "vitest", "mocha", "tsc", "eslint")),
    "bundle exec": ("rspec",),
}
