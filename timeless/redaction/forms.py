"""Finds sensitive values by their form, wherever they stand."""

import ipaddress
import re
import string
from collections.abc import Iterator

from timeless.redaction import words
from timeless.redaction.names import Kind

# Each pattern starts at a word's edge and repeats within bounds, so that a scan is linear.
_LETTER = "\\w\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e"
EMAIL = re.compile(
    rf"(?<![{_LETTER}])(?!b')[{_LETTER}][{_LETTER}.+'-]{{0,63}}"
    rf"@(?:[{_LETTER}-]{{1,63}}\.){{1,8}}[^\W\d_]{{2,24}}(?!\w)"
)
_FILE_ENDINGS = (".png", ".jpg", ".svg", ".webp", ".gif", ".js", ".css")
_CARD_PREFIX = re.compile(r"4|5[1-5]|2(?:22[1-9]|2[3-9]|[3-6]|7[01]|720)|3[04-8]|6(?:011|2|4[4-9]|5)")
_CARD = re.compile(r"(?<![\w-])(?<!\d\.)(?:\d{13,19}|\d{4}([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?![\w-]|\.\d)")
IBAN = re.compile(r"(?<!\w)[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?!\w)", re.ASCII)
_PHONE = re.compile(
    r"(?<![\w+])\+[1-9](?:[ .-]?\(?\d\)?){7,14}(?![\w:])"
    r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[-.])\d{3}[-.]\d{4}(?![\w-])"
)
_SSN = re.compile(r"(?<![\w-])\d{3}-\d\d-\d{4}(?![\w-])")
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)")
_PRODUCT = re.compile(r"(?<![\w/])[A-Z][A-Za-z]*/\Z")
_IPV6 = re.compile(r"(?<![\w:])[0-9A-Fa-f]{4}(?::[0-9A-Fa-f]{0,4}){2,7}(?![\w:])")
KEY_PREFIX = re.compile(
    r"[sr]k_(?:live|test)_|whsec_|sk-(?:ant-api\d\d-|ant-|proj-)?|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AKIA|ASIA"
    r"|AIza|SG\.|hf_|npm_|shpat_|ya29\.|eyJ"
)
HASH_PREFIX = re.compile(
    r"\$2[abxy]?\$\d\d\$|\$argon2(?:id|i|d)\$(?:v=\d+\$)?m=\d+,t=\d+,p=\d+\$|argon2\$argon2\w+\$v=\d+\$[mtp=\d,]+\$"
    r"|\$?pbkdf2[-_:]sha\d+[$:]\d+\$|scrypt:[\d:]+\$|\$scrypt\$[a-z=\d,]+\$|\$[56]\$(?:rounds=\d+\$)?"
    r"|(?:md5|sha1)\$|bcrypt(?:_sha256)?\$\$2[aby]\$\d\d\$|scrypt\$\d+\$"
)
_KEYS = re.compile(
    r"(?<![\w-])(?:eyJ[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*"
    rf"|(?!eyJ)(?:{KEY_PREFIX.pattern})(?=[\w.-]{{0,80}}[\dA-Z])[\w-]{{16,}}+(?:\.[\w-]{{16,}}+)?)"
    rf"|(?:{HASH_PREFIX.pattern})[\w./+$=]{{20,}}",
    re.ASCII,
)
_PEM = re.compile(r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s*([A-Za-z0-9+/=\s]{32,})")
_BEARER = re.compile(r"\bBearer ((?=[\w.~+/-]{0,80}\d)[\w.~+/-]{12,}=*)")
_USERINFO = re.compile(r"://[^\s:/@]{0,128}:([^\s/@]{1,256})@")
_KEY_SIGNS = (
    *"k_live_ k_test_ whsec_ sk- ghp_ gho_ ghu_ ghs_ ghr_ _pat_ pat- pat_ xox AKIA ASIA AIza SG. hf_".split(),
    *("npm_", "ya29.", "eyJ", "$", "scrypt:", "pbkdf2", "PRIVATE KEY", "Bearer "),
)
_KEY_SIGN = re.compile("|".join(map(re.escape, _KEY_SIGNS)))
_CLASSES = bytes.maketrans(
    (string.digits + string.ascii_uppercase + string.ascii_lowercase).encode(), b"0" * 10 + b"A" * 26 + b"a" * 26
)
_OTHER_DIGIT, _PLUS = re.compile(r"[^\D0-9]"), re.compile(r"\+[1-9]")
_LOCAL = re.compile(rb"\) ?000[-.]0000|[-.]000[-.]0000")
_GROUPED = re.compile(rb"-(?<=0000-)(?<![0aA-]0000-)0000")


def luhn(digits: str) -> int:
    """Zero for a number with a valid checksum."""
    doubled = (sum(divmod(int(digit) * 2, 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10


def is_card(text: str) -> bool:
    digits = re.sub("[ -]", "", text)
    if not (digits.isascii() and digits.isdigit() and _CARD_PREFIX.match(digits)):
        return False
    lengths = {"3": (14, 15, 16), "4": (13, 16, 19), "6": (16, 19)}.get(digits[0], (16,))
    return len(digits) in lengths and not luhn(digits)


def iban_remainder(text: str) -> int:
    compact = text.replace(" ", "")
    return int("".join(str(int(char, 36)) for char in compact[4:] + compact[:4])) % 97


def is_iban(text: str) -> bool:
    return bool(IBAN.fullmatch(text.upper())) and iban_remainder(text) == 1


def address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def is_someones_address(text: str) -> bool:
    found = address(text)
    return found is not None and not (found.is_loopback or found.is_unspecified or text.startswith("255."))


def scan(text: str) -> Iterator[tuple[str, Kind]]:
    """Every value in a text that gives itself away. A pattern runs only where a plain search allows a match."""
    if len(text) < 6:
        return
    if "@" in text:
        yield from ((password, Kind.SECRET) for password in _USERINFO.findall(text))
        emails = EMAIL.findall(_USERINFO.sub("://", text))
        yield from ((email, Kind.EMAIL) for email in emails if not email.endswith(_FILE_ENDINGS))
    if len(text) >= 19 and (any(map(text.__contains__, _KEY_SIGNS)) if len(text) > 200 else _KEY_SIGN.search(text)):
        yield from ((key, Kind.SECRET) for key in _KEYS.findall(text))
        yield from ((key.strip(), Kind.SECRET) for key in _PEM.findall(text))
        yield from ((token, Kind.SECRET) for token in _BEARER.findall(text))
    data = (text if text.isascii() else _OTHER_DIGIT.sub("0", text)).encode("ascii", "replace")
    if b"hhhh:" in data.translate(words.HEX_CLASSES):
        yield from ((found, Kind.IP) for found in _IPV6.findall(text) if is_someones_address(found))
    shape = data.translate(_CLASSES)
    if b"0.0.0" in shape or b"0.00.0" in shape or b"0.000.0" in shape:
        for match in _IPV4.finditer(text):
            is_version = _PRODUCT.search(text[max(0, match.start() - 24) : match.start()])
            if is_someones_address(match[0]) and not is_version:
                yield match[0], Kind.IP
    if (b"+0" in shape and _PLUS.search(text)) or (
        (b"000.0000" in shape or b"000-0000" in shape) and _LOCAL.search(shape)
    ):
        yield from ((phone, Kind.PHONE) for phone in _PHONE.findall(text))
    if b"000-00-0000" in shape:
        yield from ((number, Kind.NUMBER) for number in _SSN.findall(text))
    if b"0000000000000" in shape or b"0000 0000" in shape or (b"0000-0000" in shape and _GROUPED.search(shape)):
        yield from ((match[0], Kind.NUMBER) for match in _CARD.finditer(text) if is_card(match[0]))
    if b"AA00" in shape:
        yield from ((iban, Kind.NUMBER) for iban in IBAN.findall(text) if is_iban(iban))


_NAME = r"(?<![\w-])([A-Za-z_][\w.-]{0,63})"
_LABELLED = [
    ("\"'", re.compile(rf"""{_NAME}["']?\s?[:=]\s?b?(?:"([^"\n]{{1,4096}})"|'([^'\n]{{1,4096}})')""")),
    ('"', re.compile(rf'"{_NAME}":\s?(-?\d[\d.]{{3,30}})()')),
    ("=", re.compile(rf"""{_NAME}=([^\s&;,"'<>()]{{1,4096}})()""")),
    ("<", re.compile(rf"<(?:\w{{1,20}}:)?{_NAME}(?: [^<>]{{0,200}})?>([^<>]{{1,4096}})</()")),
    (
        "<",
        re.compile(r"""\bname=["']([^"']{1,64})["'][^<>]{0,400}?\b(?:value|content)=(?:"([^"]+)"|'([^']+)')"""),
    ),
    ("(", re.compile(r"Key \((?:\w+\()?(\w{1,64})[^=]{0,20}=\((.{1,4096}?)\)()")),
]


def labelled(text: str) -> Iterator[tuple[str, str]]:
    """Names with values in running text: a URL, markup, a `repr`, an error, JSON that is cut short."""
    if len(text) >= 6:
        for signs, pattern in _LABELLED:
            if signs[0] in text or signs[-1] in text:
                yield from ((name, one or other) for name, one, other in pattern.findall(text))
