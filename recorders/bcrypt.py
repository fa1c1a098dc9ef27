"""bcrypt."""

from types import ModuleType

from timeless import hooks
from timeless.sources import Question, key_call, operands

_CALLS: dict[str, Question] = {
    "gensalt": lambda rounds=12, prefix=b"2b": operands({}, rounds=rounds, variant=prefix),
    "hashpw": lambda password, salt: operands({"password": password, "salt": salt}),
    "checkpw": lambda password, hashed_password: operands({"password": password, "hash": hashed_password}),
    "kdf": lambda password, salt, desired_key_bytes, rounds, ignore_few_rounds=False: operands(
        {"password": password, "salt": salt}, size=desired_key_bytes, rounds=rounds
    ),
}


def install(bcrypt: ModuleType) -> None:
    for name, question in _CALLS.items():
        hooks.rebind(bcrypt, name, key_call(f"bcrypt.{name}", question))
