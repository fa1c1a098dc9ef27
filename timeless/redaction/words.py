"""What a word is, and how two spellings of one are compared."""

import re
import unicodedata

# Scripts without spaces: each character is a word, so that a name is found inside a sentence.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0002a6df"
# `\w` leaves out the marks that many scripts write their vowels and accents with.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0610-\u061a\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ANY = re.compile(f"(?:[^\\W_{_UNSPACED}]|[{_MARKS}])+|[{_UNSPACED}]")
_ASCII = re.compile("[0-9A-Za-z]+")
_SPACES = str.maketrans({code: chr(code) if chr(code).isalnum() else " " for code in range(128)})
HEX_CLASSES = bytes.maketrans(b"0123456789abcdefABCDEFh", b"h" * 22 + b"x")  # for finding runs of hex digits
_FOLD = str.maketrans({"İ": "i", "ς": "σ", "Σ": "σ"})


def pattern(text: str) -> re.Pattern[str]:
    return _ASCII if text.isascii() else _ANY


def words(text: str) -> list[str]:
    return text.translate(_SPACES).split() if len(text) > 100 and text.isascii() else pattern(text).findall(text)


def word_set(text: str) -> set[str]:
    """In slices, since a list of all the words of a long text takes ten times its memory."""
    found: set[str] = set()
    for part in re.findall(r"(?s).{1,65536}[^\W_]*", text) if len(text) > 65536 else [text]:
        found.update(words(part))
    return found


def fold(text: str) -> str:
    """Lower case of the same length. A plus is a space in a query, so the two count as one."""
    return (text if text.isascii() else text.translate(_FOLD)).lower().replace("+", " ")


def _capital(new: str, old: str) -> str:
    """A capital whose small letter has another length, such as `İ`, has no like and stays."""
    return new.upper() if old.isascii() or len(old.encode()) == len(fold(old).encode()) else old


def pour(stand_in: str, mould: str) -> str:
    """A stand-in in the letter case, and with the pluses and spaces, of the text that it replaces."""
    if len(stand_in) != len(mould):
        return stand_in
    if mould.isascii() and mould == mould.lower() and "+" not in mould and " " not in mould:
        return stand_in
    if mould.isascii() and mould.isupper():  # in hex, a letter may stand in for a digit
        stand_in = stand_in.upper()
    return "".join(
        old if old in "+ " else _capital(new, old) if old.isupper() else new
        for new, old in zip(stand_in, mould, strict=True)
    )


def trimmed(text: str) -> str:
    """From the first word to the last."""
    found = words(text)
    return text[text.index(found[0]) : text.rindex(found[-1]) + len(found[-1])] if found else ""


def unaccented(text: str) -> str:
    return "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
