"""The allowlist: each build and test runner, with the options and operands that it may be given."""

from typing import NamedTuple

NONE, PATHS, TASKS, NAMES = "none", "paths", "tasks", "names"


class Runner(NamedTuple):
    operands: str
    switches: str = ""  # options with no value
    values: str = ""  # options with a word or a path
    patterns: str = ""  # options with an expression that picks tests
    tasks: str = ""  # options with the names of tasks
    needs: str = ""  # the switch without which it would change files


_PYTEST = Runner(
    PATHS,
    "-q -v -x -s -l --quiet --verbose --exitfirst --lf --ff --last-failed --failed-first --showlocals --no-header "
    "--no-summary --co --collect-only --strict-markers --strict-config --disable-warnings --doctest-modules --cov "
    "--no-cov --cov-branch --full-trace --runxfail --reuse-db --create-db --nomigrations --no-migrations --version "
    "--strict --sw --stepwise --nf --cache-clear --cov-append --benchmark-disable --benchmark-skip",
    "-r -n -W -p -c --rootdir --numprocesses --dist --tb --maxfail --durations --color --capture --ignore "
    "--deselect --timeout --cov --cov-report --cov-fail-under --junitxml --junit-xml --log-level "
    "--log-cli-level --import-mode --asyncio-mode --show-capture --ds "
    "--durations-min --reruns --cov-config",
    "-k -m --ignore-glob --doctest-glob",
)
_UNITTEST = Runner(PATHS, "-v -q -f -b --verbose --quiet --failfast --buffer --locals", "-s -t", "-k -p --pattern")
_JEST = Runner(
    PATHS,
    "-i --ci --coverage --runInBand --silent --verbose --bail --run --no-color --no-cache --detectOpenHandles "
    "--passWithNoTests --forceExit --exit --recursive",
    "--maxWorkers --testTimeout --watchAll --watch --reporter --config -c --project --shard --timeout --max-warnings",
    "-t --testNamePattern --testPathPattern --testPathPatterns --grep",
)
_SCRIPT = _JEST._replace(
    switches=f"{_JEST.switches} -s -r --if-present --workspaces --noEmit",
    values=f"{_JEST.values} -w --workspace --filter --prefix --cwd -C",
)
_CARGO = Runner(
    NAMES,
    "-q -v --quiet --verbose --release --workspace --all --all-targets --all-features --no-default-features --lib "
    "--bins --tests --doc --examples --locked --offline --frozen --no-fail-fast --no-run --nocapture --exact "
    "--ignored --include-ignored --show-output --no-deps --benches",
    "-p -j -D -W -A --package --jobs --target --profile --test --bin --example --exclude "
    "--manifest-path --test-threads --skip",
    "-F --features",
)
_GO = Runner(
    PATHS,
    "-v -race -cover -short -failfast -json -benchmem -trimpath",
    "-count -timeout -tags -p -parallel -cpu -shuffle -coverprofile -covermode -coverpkg -benchtime -o -mod",
    "-run -skip -bench",
)
_DJANGO = Runner(
    PATHS,
    "-b --noinput --no-input --keepdb --failfast --parallel --buffer --deploy",
    "-v --verbosity --parallel --tag --exclude-tag --settings",
    "-k",
)
_DOTNET = Runner(PATHS, "--no-restore --no-build --nologo", "-c -v -f --configuration --verbosity", "--filter")
_GRADLE = Runner(TASKS, "-q -i --quiet --info --offline --no-daemon --stacktrace --continue", "-x --console", "--tests")
_MAVEN = Runner(TASKS, "-q -B -o -e -am -ntp --quiet --batch-mode --offline -DskipTests", "-pl -P", "-Dtest")

# By the words that begin the command.
RUNNERS: dict[str, Runner] = {
    "pytest": _PYTEST,
    "python -m unittest": _UNITTEST,
    "python manage.py test": _DJANGO,
    "python manage.py check": _DJANGO,
    **dict.fromkeys(("tox run", "tox"), Runner(PATHS, "-q -v -p", tasks="-e")),
    "nox": Runner(NONE, "-r -R", tasks="-s --session"),
    "hatch test": _PYTEST,
    "pylint": Runner(PATHS, "-E", "-j --disable --enable"),
    "python -m compileall": Runner(PATHS, "-q"),
    "python -m build": Runner(NONE, "-n -s -w --no-isolation --sdist --wheel"),
    "python manage.py makemigrations": Runner(NONE, "--check --dry-run --noinput", needs="--check"),
    "mypy": Runner(
        PATHS, "--strict --ignore-missing-imports --no-incremental --pretty", "-p -m --python-version --config-file"
    ),
    "pyright": Runner(PATHS),
    "flake8": Runner(PATHS, "--count --statistics", "--select --ignore --max-line-length"),
    "ruff check": Runner(PATHS, "-q --quiet --no-cache --no-fix --statistics", "--select --ignore --output-format"),
    **dict.fromkeys(
        ("ruff format", "black", "prettier"), Runner(PATHS, "-q --check --diff --no-cache", needs="--check")
    ),
    "isort": Runner(PATHS, "--check --check-only --diff", needs="--check"),
    **{f"{each} test": _SCRIPT for each in ("npm", "pnpm", "yarn", "bun")},
    "npm t": _SCRIPT,
    "jest": _JEST,
    "vitest": _JEST,
    "mocha": _JEST,
    "playwright test": _JEST,
    "next build": Runner(NONE),
    "vite build": Runner(NONE),
    "node --test": Runner(PATHS, "", "--test-concurrency --test-timeout --test-reporter", "--test-name-pattern"),
    "deno test": Runner(PATHS, "--no-check --parallel", "", "--filter"),
    "tsc": Runner(PATHS, "-b --build --noEmit --strict --pretty", "-p --project"),
    "eslint": Runner(PATHS, "--quiet", "--max-warnings --ext"),
    "make": Runner(TASKS, "-k -s -B -j --keep-going --silent --always-make --no-print-directory", "-j -C --jobs"),
    **{f"cargo {each}": _CARGO for each in ("test", "build", "check", "clippy", "bench", "doc", "nextest run")},
    "cargo fmt": Runner(NONE, "--all --check", needs="--check"),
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
_PYTHON_TOOLS = ("pytest", "mypy", "pyright", "ruff", "flake8", "pylint", "black", "isort", "tox", "nox", "coverage")
_NODE_TOOLS = ("jest", "vitest", "mocha", "tsc", "eslint", "prettier", "playwright", "next", "vite")
LAUNCHERS = {
    **dict.fromkeys(("python -m", "coverage run -m"), _PYTHON_TOOLS),
    **dict.fromkeys(("uv run", "poetry run", "pdm run", "pipenv run"), ("python", *_PYTHON_TOOLS)),
    **dict.fromkeys(("npx", "pnpm exec", "pnpm", "yarn"), _NODE_TOOLS),
    "bundle exec": ("rspec",),
}
# Options that may come before the word that names the runner.
EARLY = {
    "python": Runner(NONE, "-B -u -I -b", "-W -X"),
    "uv run": Runner(NONE, "-q --frozen --locked --no-sync --offline --all-extras --active", "--extra --group"),
    **dict.fromkeys(("npm", "pnpm", "yarn"), _SCRIPT),
}
