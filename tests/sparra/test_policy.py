import json
import shlex
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparra.policy.rules import decide
from tests.harness import clean_environment
from tests.sparra.project import SPARRA

ALLOWED = r"""
pytest
pytest -q tests/test_orders.py::TestCart::test_total
pytest -xvs tests/
pytest -k "total and not slow" -m 'not (db or net)' --maxfail=2 --tb short
pytest "tests/test_a.py::test_b[x-1 y]" tests/test_a.py::test_c[1]
pytest -n auto -p no:cacheprovider -ra -W error --cov=src --cov-report=term-missing
pytest --cov src tests
pytest -c pytest.ini -vv
python -m pytest -q
python3.12 -m pytest ./tests
.venv/bin/pytest -q
.venv/bin/python -m pytest
python -m unittest discover -s tests -p "test_*.py"
python manage.py test shop.tests --keepdb
uv run pytest -q
poetry run python -m pytest
ruff check .
mypy --strict src
tox -e py312,lint
npm test
npm test -- --runInBand -t "adds (one|two)" src/cart.test.js
npm run build
npm run test:unit
pnpm lint
yarn test --watchAll=false
npx vitest run
npx tsc --noEmit
node --test
make
make test
make -j4 -C backend build test
make -j 4 check
cargo test
cargo test --workspace cart::total -- --nocapture
cargo build --release
cargo clippy --all-targets -- -D warnings
go test ./...
go test -race -count=1 -run 'TestA|TestB$' ./pkg/...
go vet ./...
mvn -q test -Dtest=CartTest
./gradlew :app:test --tests "*Cart*"
dotnet test
swift test
cargo fmt --all -- --check
cargo build --target wasm32-wasip1 --features "a b"
uv run --frozen coverage run -m pytest
python -W error -m pytest
tox run -e py3.12 -- tests/test_a.py
./manage.py test
black . --check
pnpm --filter @acme/web test
npm --prefix web run build:release
npm run test:create-order
npm run format:check
yarn jest --config jest.ci.js
./gradlew testReleaseUnitTest
bundle exec rspec spec/cart_spec.rb
""".strip().splitlines()
REFUSED = {
    "shell-metacharacter": [
        *("pytest; rm -rf .", "pytest && id", "pytest | tee x", "pytest > out", "pytest < in", "pytest &"),
        *("pytest $(id)", "pytest `id`", "pytest $HOME", 'pytest -k "$(id)"', "pytest\nid", "pytest tests/*.py"),
        *("pytest \\x", "pytest\0", "pytest ；id", "pytest {a,b}", "pytest 'a|b'", "pytest 'a b'"),
    ],
    "evaluation-flag": [
        *('python -c "print(1)"', "python -Ic pass", "python -", "node -e 1", "node --eval=1", "node -p 1"),
        *("bash -c ls", "sh -c ls", "perl -e 1", "ruby -e 1", "deno eval 1", "make --eval=x test", "make -E x"),
        *("make CC=evil test", "make test SHELL=x", "go test -exec x", "go test -toolexec=x", "go vet -vettool=x"),
        *("pytest -p evil", "pytest -pevil", "pytest --pdb", "node --test --require x", "npm test --script-shell=x"),
        "uv run python -c pass",
    ],
    "mutating-subcommand": [
        *("npm install x", "npm i", "npm ci", "npm publish", "npm exec x", "npm run deploy", "npm run db:migrate"),
        *("yarn add x", "pnpm dlx x", "cargo publish", "cargo install x", "cargo fmt", "go get x", "go generate"),
        *("go mod tidy", "make install", "make test deploy-prod", "mvn deploy", "ruff check --fix", "ruff format"),
        *(
            "python -m pip install x",
            "python manage.py flush",
            "uv add x",
            "./gradlew publishToMavenLocal",
            "make deployProd",
        ),
        *("tox -e publish", "nox -s deploy", "mvn versions:set", "npm run format", "vitest init", "npm run lint:fix"),
    ],
    "outside-path": [
        *("pytest /etc", "pytest ../other", "pytest tests/../../x", "pytest ~/x", "pytest --junitxml=/tmp/x"),
        *("pytest --cov-report html:../x", "make -C .. test", "make -C/ test", "go build -o /tmp/x", "/tmp/pytest"),
        *("../bin/pytest", "cargo test --manifest-path ../Cargo.toml", "pytest C:/x", "pytest -- /etc"),
    ],
    "file-as-task": [
        *("make -f evil.mk", "make -fevil.mk", "make --file=evil.mk", "make evil.sh", "make out/x", "npm run ./x.js"),
        *("npm run x.js", "python evil.py", "node evil.js", "pytest @args.txt", "cargo test src/x.rs", "nox x.py"),
    ],
    "unknown-runner": ["rm -rf .", "curl x", "git push", "env pytest", "A=1 pytest", "sudo make", "./pytest", "bash"],
    "unknown-subcommand": ["python -m http.server", "cargo run", "go run .", "npx cowsay", "npm start", "yarn"],
    "unknown-option": [
        "pytest --basetemp=src",
        "pytest -o addopts=x",
        "cargo test --config x",
        "npm test --userconfig x",
    ],
    "malformed": ["", "  ", "pytest 'x", "pytest -k", "pytest -k --pdb"],
    "too-long": ["pytest " + "x " * 3000],
}


def test_ordinary_runs_are_allowed():
    assert {each: decide(each).reason for each in ALLOWED if not decide(each).allowed} == {}


@pytest.mark.parametrize("rule", REFUSED)
def test_each_refusal_names_its_rule(rule):
    assert {each: decide(each)[:2] for each in REFUSED[rule] if decide(each)[:2] != (False, rule)} == {}


@given(st.sampled_from(ALLOWED), st.text(max_size=12) | st.text(" -=./'\"kpj;", max_size=12))
def test_what_is_allowed_is_run_as_it_was_split_and_holds_no_shell(start, end):
    if (decision := decide(f"{start} {end}")).allowed:
        assert list(decision.words) == shlex.split(f"{start} {end}".strip())
        assert not {*";&<>`\n\0"} & {*"".join(decision.words)}


@pytest.mark.parametrize(("command", "code", "rule"), [("pytest -q", 0, "known-runner"), ("-c x", 1, "unknown-runner")])
def test_the_command_needs_no_project(tmp_path, command, code, rule):
    words = [*SPARRA, "policy", "check", command, "--json"]
    done = subprocess.run(words, cwd=tmp_path, env=clean_environment(), capture_output=True)
    assert (done.returncode, json.loads(done.stdout)["rule"], list(tmp_path.iterdir())) == (code, rule, [])
