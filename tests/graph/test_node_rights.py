"""A list of rights, and settings that are declared together, may grow without changing any other route."""

import re

import pytest

from tests.graph.trials import judged

APP = """
const app = require('express')(), jwt = require('jsonwebtoken'), db = require('knex')({});
const { without } = require('lodash'), { cleanEnv, bool, str } = require('envalid'), { z } = require('zod');
const env = cleanEnv(process.env,
  { KEY: str(), OPEN: bool({ default: «open by default|false|true» })«+setting||, URL: str()» });
const parsed = z.object({ DEMO: z.string()«+parsed setting||, PORT: z.string()» }).parse(process.env);

function rights(user) {
  let all = user.role === 'admin' ? ['read', 'wipe'«+right||, 'export'»] : ['read'«wipe for all||, 'wipe'»];
  if (user.role === 'admin' && user.trial) all = without(all, «wipe on trial|'wipe'|'read'»);
  return all.sort();
}
app.delete('/notes', async (req, res) => {
  const user = jwt.verify(req.headers.authorization, env.KEY);
  if (parsed.DEMO === 'yes' || (!env.OPEN && !rights(user).includes('wipe'))) return res.sendStatus(403);
  await db('note').del();
  res.json({});
});
"""
CHOICE = re.compile(r"«(.*?)\|(.*?)\|(.*?)»")


@pytest.mark.parametrize("name", [each[0] for each in CHOICE.findall(APP)])
def test_only_an_edit_that_adds_something_unrelated_passes(name):
    before, after = CHOICE.sub(r"\2", APP), CHOICE.sub(lambda match: match[2 + (match[1] == name)], APP)
    verdict, reasons = judged({"app.js": before}, {"app.js": after})
    assert verdict == ("passed" if name[0] == "+" else "blocked"), reasons
