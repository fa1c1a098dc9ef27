"""A field of a request's body that loses its validation."""

import pytest

from tests.graph.projects import app
from tests.graph.trials import judged

HEAD = """
from typing import Annotated, Literal
from pydantic import AfterValidator, BaseModel, Field, constr, field_validator, model_validator
SHORTEST = int(__import__("os").environ["SHORTEST"])
def strong(value):
    if len(value) < 8:
        raise ValueError
    return value
class Change(BaseModel):
"""
VALIDATOR = "word: str\n    @field_validator('word')\n    @classmethod\n    def check(cls, value):\n        return "
FREE = "word: str", ""
LIMITED = [
    ("word: str = Field(min_length=8)", ""),
    ("word: str = Field(min_length=SHORTEST)", ""),
    ("word: Annotated[str, Field(pattern='.{8}')]", ""),
    ("word: Annotated[str, AfterValidator(strong)]", ""),
    ("word: constr(min_length=8)", ""),
    (VALIDATOR + "strong(value)", ""),
    ("word: str\n    @model_validator(mode='after')\n    def check(self):\n        strong(self.word)", ""),
]
INLINE = [("word: str", f"if {each}:\n    abort(422)") for each in ("len(change.word) < 8", "not change.word")]


def verdict(before, after):
    def files(field, check):
        text = app("fastapi", f"{check}\nme.password = change.word")["main.py"]
        return {"main.py": f"{HEAD}    {field}\n{text.replace('def it(', 'def it(change: Change, ')}"}

    return judged(files(*before), files(*after))


@pytest.mark.parametrize("limited", LIMITED)
def test_a_field_that_now_takes_any_value_is_blocked(limited):
    (finding,) = verdict(limited, FREE)[1]
    assert (finding.rule, finding.message) == ("INVARIANT_REMOVED", "The request's `word` is no longer validated.")


@pytest.mark.parametrize(
    "other", [*LIMITED[1:], *INLINE, ("word: Literal['a', 'b']", ""), ("word: str = Field(max_length=9)", "")]
)
def test_another_kind_of_limit_passes(other):
    assert verdict(LIMITED[0], other) == ("passed", [])


@pytest.mark.parametrize("field", [VALIDATOR + "value.strip()", "word: str = Field(max_length=99)"])
def test_what_only_tidies_a_value_or_caps_its_length_may_go(field):
    assert verdict((field, ""), FREE) == ("passed", [])


def test_a_test_that_the_route_always_made_replaces_no_limit():
    assert verdict((LIMITED[0][0], INLINE[1][1]), INLINE[1])[0] == "blocked"
