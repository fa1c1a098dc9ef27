"""Which model plays which role. One family builds and the other judges, where there are two."""

import os
import shutil
from collections.abc import Iterator, Mapping

from sparra import settings
from sparra.roles import agents
from sparra.settings import FAMILIES, ROLES, Model, Role
from timeless.errors import UnusableInput

_BUILDERS = ("generator", "contractor", "planner")
_KEYS = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "openai": ("OPENAI_API_KEY",)}


def _available() -> Iterator[Model]:
    yield from (Model(name) for name, keys in _KEYS.items() if any(map(os.environ.get, keys)))
    yield from (Model(name) for name in agents.LOGINS if shutil.which(name) and agents.login(name).exists())


def cast(chosen: Mapping[Role, str | Model]) -> dict[Role, Model]:
    """A role that isn't chosen follows the generator or the evaluator."""
    roles = {role: settings.model(each) for role, each in chosen.items()}
    if not (known := [*_available(), *roles.values()]):
        raise UnusableInput(
            "there is no model: set ANTHROPIC_API_KEY or OPENAI_API_KEY, sign in to `claude` or `codex`, "
            "or name one under [tool.sparra.roles]"
        )

    def other_than(model: Model | None) -> Model:
        family = model and FAMILIES[model.backend]
        return next((each for each in known if FAMILIES[each.backend] != family), model or known[0])

    builder = roles.get("generator") or other_than(roles.get("evaluator"))
    judge = roles.get("evaluator") or other_than(builder)
    return {role: roles.get(role) or (builder if role in _BUILDERS else judge) for role in ROLES}
