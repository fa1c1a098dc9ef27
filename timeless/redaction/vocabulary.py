"""The app's own words. Replacing one of those would change what the app does, or what it says."""

import inspect
import os
import re
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from timeless import sites
from timeless.redaction import configuration, forms
from timeless.redaction.words import fold, words

_MAX_TEMPLATE_BYTES = 8 * 2**20
_HOST = re.compile(r"(?<![\w-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?![\w-])")

# What protocols and frameworks say without the app's code saying it.
_PROTOCOL = """
a about accepted access account address after all allowed already also an and any application are argument
array as at attachment attribute authenticated authentication authorization bad basic be bearer been before
between blank body bool boolean both br but by bytes call can cannot character characters charset class
client close closed code column connection constraint content cookie could created credentials css csv ctx
data database date datetime decimal decode default delete denied description detail dict dictionary div
division does domain duplicate email empty encoding enter enum equal error event exception exist exists
expected expired expires extra failed false field fields file filename float for forbidden foreign form
format found from gateway get gmt greater gzip has have head header here href html http https id if image in
incorrect index inline input inputs insert instance int integer integrity internal into invalid is it item
items javascript json key least length less li line link list loc localhost location log login long match
max may message meta method min missing model more most msg must name no none nonetype not null number
object of ok on one only operand options or order out page parameter parameters parse parsing part password
patch path pattern period permission permitted plain please post properties property provided put query
range redirect reason ref relation request requested required response result row schema script select
server service session set short should sign signature span sql status str stream string style success
summary support supported table td text th than that the then there this time timeout title to token too tr
true try type ul unable unauthorized unavailable unexpected unique unknown unprocessable unsupported update
url use user username utc utf uuid valid validation value values version violates was when where which with
within xml you your zero
"""


def domains_of(host: str) -> list[str]:
    parts = host.split(".")
    return [".".join(parts[start:]) for start in range(len(parts) - 1)]


def _constants(code: CodeType) -> Iterator[Any]:
    constants = list(code.co_consts)
    # Docstrings are full of sample users.
    if code.co_flags & inspect.CO_OPTIMIZED:
        flag = getattr(inspect, "CO_HAS_DOCSTRING", None)
        has_docstring = code.co_flags & flag if flag else not code.co_name.startswith("<")
    else:
        has_docstring = "__doc__" in code.co_names
        yield from filter(str.isupper, code.co_names)  # an enum's members are stored by name
    if has_docstring:
        texts = (index for index, text in enumerate(constants[:3]) if text != code.co_qualname and type(text) is str)
        first = 0 if code.co_flags & inspect.CO_OPTIMIZED else next(texts, len(constants))
        del constants[first : first + 1]
    while constants:
        constant = constants.pop()
        if isinstance(constant, tuple | frozenset):
            constants += constant
        elif isinstance(constant, str | bytes):
            yield constant if isinstance(constant, str) else constant.decode("latin-1")


def _templates(folder: Path) -> Iterator[str]:
    room = _MAX_TEMPLATE_BYTES
    for root in folder.glob("*[tT]emplates"):
        for parent, _, files in os.walk(root):
            for file in (Path(parent, name) for name in files):
                if file.is_file() and os.access(file, os.R_OK) and (room := room - file.stat().st_size) >= 0:
                    yield file.read_text("utf-8", "replace")


class Vocabulary:
    def __init__(self) -> None:
        self.constants: set[str] = set()  # what the app may compare a value with
        self.words: set[str] = set(_PROTOCOL.split())  # what it may say
        self.variables: set[str] = set()  # the same as written, among them the names of environment variables
        self.domains: set[str] = set()
        self._read: set[str | Path] = set()

    def refresh(self) -> None:
        """Takes in the app's modules that were loaded since the last time, and the templates beside them."""
        for module in configuration.app_modules():
            file = Path(module.__file__ or "")
            if str(file) not in self._read:
                self._read.add(str(file))
                for code in sites.codes(module):
                    self.words.update(words(fold(" ".join(code.co_names + code.co_varnames))))
                    for constant in _constants(code):
                        self.add(constant)
            for folder in {file.parent, Path.cwd()} - self._read:
                self._read.add(folder)
                for template in _templates(folder):
                    self.add(template)
                    for tag in re.findall(r"\{[%{]([^{}]*)[%}]\}", template):
                        self.constants.update(fold(text) for text in re.findall(r"""["'](\w+)["']""", tag))

    def add(self, text: str) -> None:
        if len(text) <= 200:
            self.constants.add(fold(text))
            self.variables.add(text)
        self.domains.update(domain for host in _HOST.findall(text.lower()) for domain in domains_of(host))
        for value, _ in set(forms.scan(text)):
            # An address in the code is the app's own as a whole, but its words are someone's name.
            self.constants.add(fold(value))
            text = text.replace(value, " ")
        self.words.update(words(fold(text)))
