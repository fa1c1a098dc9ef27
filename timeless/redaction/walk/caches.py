"""The walk through cache commands, where a key or a hash's field is all that names a value."""

import re
from typing import Any

from timeless.redaction import names
from timeless.redaction.names import Kind
from timeless.redaction.walk.values import ValueWalk, label

_FIELDS_FROM = {"HSET": 1, "HMSET": 1, "HSETNX": 1, "XADD": 2}  # where the pairs of field and value begin
_VALUE_AT = {"SET": 1, "SETNX": 1, "GETSET": 1, "ADD": 1, "SETEX": 2, "PSETEX": 2}
_MEMBERS = frozenset({"LPUSH", "RPUSH", "SADD", "SISMEMBER", "SREM"})
_READS = frozenset({"GET", "GETDEL", "GETEX", "GETSET", "LRANGE", "LINDEX", "LPOP", "RPOP", "SMEMBERS", "SPOP"})


class CacheWalk(ValueWalk):
    def _under(self, key: Any, value: Any) -> Any:
        """A value that is stored under a key such as `user:7:email` or `otp:7`."""
        parts = re.findall(r"(?<![^:./])[A-Za-z_-]+(?![^:./])", label(key)[:200]) or [""]
        kind = self.rules.kind(parts[-1], parts[:-1])
        if kind is None and (first := self.rules.kind(parts[0])) in names.SECRETS:
            kind = first
        if label(value).isdigit() and len(value) < 4:
            kind = None  # a counter of attempts
        is_record = type(value) not in (str, bytes, int, list, set) and kind is not Kind.MARKED
        return self.value(value, parts[-1], None if is_record else kind)

    def _of_hash(self, key: Any, fields: list[Any], values: list[Any]) -> list[Any]:
        labels, parent = list(map(label, fields)), re.split("[:./]", label(key))[0]
        of_people = names.describes_a_person(labels)
        return [
            self.value(value, name, self.rules.kind(name, (parent,), of_people))
            for name, value in zip(labels, values, strict=True)
        ]

    def arguments(self, call: str, given: list[Any]) -> list[Any]:
        command = call.upper()
        if command in ("PIPELINE", "MULTI"):
            return [[each[0], *self.arguments(label(each[0]), each[1:])] for each in given]
        new = {}
        if (start := _FIELDS_FROM.get(command)) and (len(given) - start) % 2 == 0:
            fields = given[start::2]
            pairs = zip(fields, self._of_hash(given[0], fields, given[start + 1 :: 2]), strict=True)
            flat = (each for field, value in pairs for each in (self.field(field) if label(field) else field, value))
            new = dict(enumerate(flat, start))
        elif command in _MEMBERS or command in _VALUE_AT:
            places = range(1, len(given)) if command in _MEMBERS else [_VALUE_AT[command]]
            new = {at: self._under(given[0], given[at]) for at in places if at < len(given)}
        elif command == "MSET":
            new = {at: self._under(given[at - 1], given[at]) for at in range(1, len(given), 2)}
        return [new[at] if at in new else self.value(each) for at, each in enumerate(given)]

    def reply(self, call: str, given: list[Any], reply: Any) -> Any:
        command, is_list = call.upper(), type(reply) is list
        if command in ("PIPELINE", "MULTI") and is_list and len(reply) == len(given):
            return [self.reply(label(each[0]), each[1:], one) for each, one in zip(given, reply, strict=True)]
        if command == "MGET" and is_list and len(reply) == len(given):
            return list(map(self._under, given, reply))
        if command == "HMGET" and is_list and len(reply) == len(given) - 1:
            return self._of_hash(given[0], given[1:], reply)
        if command == "HGET" and len(given) == 2:
            return self._of_hash(given[0], given[1:], [reply])[0]
        if command in _READS and given:
            return self._under(given[0], reply)
        return self.value(reply, re.split("[:./]", label(given[0]))[0] if given else "")
