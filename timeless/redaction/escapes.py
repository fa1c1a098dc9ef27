"""Rewrites text through its escapes, and leaves every escape in the style that it had."""

import html
import json
import re
from collections.abc import Callable
from urllib.parse import quote

Rewrite = Callable[[str], str]


def _multibyte(byte: str) -> str:
    """A pattern for one UTF-8 character outside ASCII, whose bytes are each written after `byte`."""
    tail = f"{byte}[89abAB][0-9a-fA-F]"
    return f"{byte}[c-dC-D][0-9a-fA-F]{tail}|{byte}[eE][0-9a-fA-F](?:{tail}){{2}}|{byte}[fF][0-4](?:{tail}){{3}}"


_JSON = r"""\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]"""
JSON = re.compile(_JSON)
URL = re.compile(rf"{_multibyte('%')}|%[0-7][0-9a-fA-F]|\+")
ANY = re.compile(
    "|".join(
        [
            _JSON,
            _multibyte(r"\\x"),  # the repr of bytes
            r"\\'",
            _multibyte("%"),
            # No encoder escapes ASCII letters or digits, so in running text `%41` is itself.
            "%(?:0[9aAdD]|2[0-9a-fA-F]|3[a-fA-F]|[46]0|[57][b-eB-E])",
            r"&(?:#[0-9]{2,7}|#[xX][0-9a-fA-F]{2,6}|[A-Za-z]{2,8});",
            # UTF-8 that was read as Latin-1, as headers and WSGI paths are
            "[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}",
        ]
    )
)


def _decoded(escape: str) -> str:
    try:
        if escape[0] == "%" or escape[1:2] == "x":
            return bytes.fromhex(re.sub(r"%|\\x", "", escape)).decode()
        if escape[0] == "\\":
            return "'" if escape == "\\'" else str(json.loads(f'"{escape}"'))
        if escape[0] == "&":
            return html.unescape(escape)
        return " " if escape == "+" else escape.encode("latin-1").decode()
    except UnicodeError:
        return escape


def _encoded(char: str, like: str) -> str:
    if char.isascii() and char.isalnum():
        return char
    data, capitals = char.encode(errors="surrogatepass"), any(letter in "ABCDEF" for letter in like)
    if like[0] == "%" or like[1:2] == "x":
        prefix, digits = ("%", not any(c in "abcdef" for c in like)) if like[0] == "%" else ("\\x", capitals)
        return "".join(prefix + format(byte, "02X" if digits else "02x") for byte in data)
    if like[0] == "\\":
        units = re.findall("....", char.encode("utf-16-be", "surrogatepass").hex())
        return "".join("\\u" + (unit.upper() if capitals else unit) for unit in units)
    if like[0] == "&":
        return f"&#x{ord(char):x};" if like[2] in "xX" else f"&#{ord(char)};"
    return data.decode("latin-1")


def _inserted(text: str, style: re.Pattern[str]) -> str:
    if style is URL:
        return quote(text, safe="<>")
    return json.dumps(text)[1:-1] if style is JSON else text


def through(text: str, style: re.Pattern[str], rewrite: Rewrite) -> str:
    """Decodes one level of escapes, rewrites the result, and carries the changes back."""
    pieces: list[tuple[str, str]] = []  # each as it is written, and as it reads
    position = 0
    for match in style.finditer(text):
        if len(char := _decoded(match[0])) == 1:
            pieces += ((text[position : match.start()],) * 2, (match[0], char))
            position = match.end()
    if not pieces:
        return rewrite(text)
    pieces.append((text[position:], text[position:]))
    old = "".join(plain for _, plain in pieces)
    new = rewrite(old)
    if new == old:
        return text
    if len(new) != len(old):
        return _spliced(pieces, old, new, style)
    result, position = [], 0
    escapes_plus = style is URL or ("+" not in old and any(written[:1] == "%" for written, _ in pieces[1::2]))
    for written, plain in pieces:
        part = new[position : position + len(plain)]
        position += len(plain)
        if part == plain or written != plain:
            result.append(written if part == plain else _encoded(part, written))
        else:  # base64 may have gained a plus
            result.append(part.replace("+", "%2B") if escapes_plus else part)
    return "".join(result)


def _spliced(pieces: list[tuple[str, str]], old: str, new: str, style: re.Pattern[str]) -> str:
    """For the rare change of length: each character is written the way the old text wrote it."""
    habits = {plain: written for written, plain in pieces if written != plain}
    wide = next((written for plain, written in habits.items() if not plain.isascii()), "")
    unescaped = {char for written, plain in pieces if written == plain for char in plain}

    def written(char: str) -> str:
        if char in habits and (char not in unescaped or style is not ANY):
            return habits[char]
        if not char.isascii():
            return _encoded(char, wide) if wide else char
        return char if char in old else _inserted(char, style)

    return "".join(map(written, new))


def rewritten(text: str, style: re.Pattern[str], rewrite: Rewrite) -> str:
    """As `through`, for a text whose every special character must be escaped, even where none was."""
    if style.search(text):
        return through(text, style, rewrite)
    new = rewrite(text)
    if len(new) == len(text):
        return new
    return "".join(char if char in text or not char.isascii() else _inserted(char, style) for char in new)


def plain(text: str) -> str:
    """The text as it reads, with up to three levels of escapes undone."""
    for _ in range(3):
        text = ANY.sub(lambda match: char if len(char := _decoded(match[0])) == 1 else match[0], text)
    return text
