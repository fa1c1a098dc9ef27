"""Scripted models that answer by what they are asked, so that a repeated request gets the same reply."""

import json
import re

from sdk_examples.scripted import Reply, call, text
from tests.heal.scripted import Scripted

TOOL = 'import sys\n\nprint("hello", *sys.argv[1:])\n'
PASS = {"verdict": "pass", "score": 95, "evidence": "I ran it."}
KINDS = {
    "Plan this request": "plan",
    "Write a contract": "propose",
    "Review a contract": "agree",
    "Write holdouts": "withhold",
    "Build": "build",
    "Review the work": "review",
    "Decide": "decide",
    "Reflect on this run": "reflect",
}
BUILDERS = ("plan", "propose", "build")


def unit(name, *needs):
    return {"id": name, "title": f"Add {name}", "goal": f"{name}.py prints its name.", "needs": list(needs)}


def prints(name, word=None, **more):
    return {
        "kind": "cli",
        "claim": "new",
        "says": "it prints",
        "entry": f"{name}.py",
        "contains": [word or name],
    } | more


def writes(**files):
    """Names have `__` for a slash and end in .py."""
    return [call("write_file", path=f"{name.replace('__', '/')}.py", content=each) for name, each in files.items()]


class Asked:
    def __init__(self, body):
        turns = [each for each in body.get("messages") or body["input"] if each.get("role") != "system"]
        content = turns[0]["content"]
        self.text, self.whole = content if type(content) is str else content[0]["text"], json.dumps(body)
        self.kind = KINDS[re.match(r"# ([\w ]+)", self.text)[1]]
        self.unit = next(iter(re.findall(r'(?:## The unit |"unit": ")([\w-]+)', self.text)), None)
        self.round = int(next(iter(re.findall(r"^# Build, round (\d+)", self.text)), 0))
        self.turn = sum(each.get("role") == "assistant" or each.get("type") == "function_call" for each in turns)


class Models(Scripted):
    """Each keyword is a kind of request. Its value is an answer, a list of a conversation's replies, or a function
    of the request that gives either. `steps` come first, and by default all goes well with one unit, `a`."""

    def __init__(self, *steps, responses=True, **script):
        super().__init__(*steps, responses=responses)
        self.asked = []
        self.script = {
            "plan": {"units": [unit("a")]},
            "propose": lambda asked: {"assertions": [prints(asked.unit)]},
            "agree": {"agrees": True},
            "withhold": {"assertions": []},
            "build": lambda asked: writes(**{asked.unit: f"print({asked.unit!r})\n"}),
            "review": PASS,
            "decide": {"choice": "park"},
        } | script

    def step(self, body):
        self.asked.append(asked := Asked(body))
        if self.steps:
            return self.steps.pop(0)
        given = self.script[asked.kind]
        given = given(asked) if callable(given) else given
        replies = [*given, text("Done.")] if type(given) is list else [given]
        reply = replies[min(asked.turn, len(replies) - 1)]
        return reply if isinstance(reply, tuple) else Reply(reply if type(reply) is str else json.dumps(reply))

    def of(self, *kinds):
        return [each for each in self.asked if each.kind in kinds]

    def variables(self):
        return self.environment("anthropic") | self.environment("openai")
