"""Exports of a "use server" file that only server code calls."""

import pytest

from sparda.cache import Cache
from sparda.rules import obligations
from tests.graph.trials import graph, judged

HELPER = "export async function wipe() { await db.post.deleteMany({ where: { wipe: true } }); console.log('wipe') }"
FILES = {
    "package.json": '{"dependencies": {"next": "^15.5.8"}}',
    "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./*"], "actions": ["./lib/posts.ts"]}}}',
    "lib/posts.ts": f"""'use server';
import {{ PrismaClient }} from '@prisma/client';
import {{ getServerSession }} from 'next-auth';
const db = new PrismaClient();
export async function clear() {{ if (await getServerSession()) await wipe() }}
{HELPER}""",
    "lib/nightly.ts": "import { wipe } from './posts';\nexport const nightly = () => wipe();",
    "ui/button.tsx": "'use client';\nimport { clear } from '@/lib/posts';\nexport default () => <a onClick={clear} />;",
}
HANDING_OUT = [
    "'use client'; import { wipe } from '@/lib/posts'; export default () => <a onClick={() => wipe()} />",
    "'use client'; import { wipe } from 'actions'; export default () => <a onClick={() => wipe()} />",
    "'use client'; import { nightly } from '../lib/nightly'; export default () => <a onClick={nightly} />",
    "'use client'; export default () => <a onClick={async () => (await import('@/lib/posts')).wipe()} />",
    "import { wipe } from '@/lib/posts'; export default () => <form action={wipe} />",
    "import { wipe } from '@/lib/posts'; export default () => <form action={wipe.bind(null, 1)} />",
    "import { wipe } from '@/lib/posts'; export default () => <Form {...{ wipe }} />",
    "import { wipe as go } from '@/lib/posts'; export default () => <form action={go} />",
    "import * as all from '@/lib/posts'; export default () => <Form {...all} />",
    "'use client'; export default () => <a onClick={async () => (await import(\n  '@/lib/posts')).wipe()} />",
    "export * from '@/lib/posts'",
    "export { wipe } from '@/lib/posts.js'",
    "import { wipe } from '@/lib/posts'; export default (( =>",
]


def state(files, cache=None):
    route = next(each for each in graph(files, cache).routes if each.path == "/wipe")
    return bool(obligations.open_writes(route)), [spot.kind for spot in route.blind_spots]


def test_a_helper_that_only_the_server_calls_is_a_blind_spot():
    assert state(FILES) == (False, ["unpublished-action"])


@pytest.mark.parametrize("page", HANDING_OUT)
def test_handing_it_out_is_blocked(page):
    cache = Cache()
    assert state(FILES, cache) == (False, ["unpublished-action"])
    assert state(FILES | {"app/page.tsx": page}, cache) == (True, [])
    assert judged(FILES, FILES | {"app/page.tsx": page})[0] == "blocked"


@pytest.mark.parametrize(("path", "start"), [("pages/index.tsx", ""), ("app/test/page.tsx", "'use client';")])
def test_these_pages_run_in_the_browser(path, start):
    assert state(FILES | {path: start + "import { nightly } from '@/lib/nightly'"}) == (True, [])


def test_a_server_component_may_call_it():
    page = "import { wipe } from '@/lib/posts'; export default async () => { await wipe() }"
    assert judged(FILES, FILES | {"app/page.tsx": page})[0] == "passed"


@pytest.mark.parametrize("version", ["14.2.30", "latest", "catalog:"])
def test_earlier_and_unknown_versions_publish_every_export(version):
    assert state(FILES | {"package.json": f'{{"dependencies": {{"next": "{version}"}}}}'}) == (True, [])


def test_an_export_that_nothing_calls_is_meant_for_a_browser():
    unused = {"lib/nightly.ts": "", "lib/posts.ts": FILES["lib/posts.ts"].replace("await wipe()", "return")}
    assert state(FILES | unused) == (True, [])


def test_the_gate_does_not_pass_a_new_one():
    before = {"lib/nightly.ts": "", "lib/posts.ts": FILES["lib/posts.ts"].replace(HELPER, HELPER[len("export ") :])}
    assert judged(FILES | before, FILES)[0] == "undecided"


def test_it_may_not_lose_a_guard():
    check = "wipe() { if (!(await getServerSession())) throw new Error('no');"
    assert judged(FILES | {"lib/posts.ts": FILES["lib/posts.ts"].replace("wipe() {", check)}, FILES)[0] == "blocked"
