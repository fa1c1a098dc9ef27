"""One app, recorded once and replayed once on a machine with other keys and no database."""

import base64
import gzip
import hashlib
import html
import json
import re
import zlib
from typing import NamedTuple
from urllib.parse import quote, quote_plus

import pytest

from tests.harness import Project, assert_verdict, named
from tests.services import upstream

PRODUCTION = {
    "SECRET_KEY": "prod-9f8b7c6d5e4f3a2b1c0d9e8f7a6b5c4d3e2f",
    "API_KEY": "Zq7LmW2xRt9VbN4kYp6H",
    "BILLING_TOKEN": "Hj3Kd8Qw5Er1Ty7Ui0OpAs2D",
    "BILLING_PASSWORD": "gl4cier&moth/Vane",
    "CODENAME": "Vermilion Quokka",
    "VAULT": '{"door": 55710382, "words": ["Pangolin"]}',
    "TIMELESS_ERASURE_KEY": "erasure-5c4d3e2f1a0b9c8d",
}
LAPTOP = {
    "SECRET_KEY": "laptop-00000000000000000000000000000000",
    "API_KEY": "laptop-api-key-1",
    "BILLING_TOKEN": "laptop-billing-2",
    "BILLING_PASSWORD": "laptop-password-3",
    "CODENAME": "Turquoise Wombat",
    "VAULT": '{"door": 10000001, "words": ["Aardvark"]}',
    "TIMELESS_ERASURE_KEY": "",
}
GRANT = "Gr4ntXk29fLq8ZmPw71Rt"
PASSWORD, COMMON_WORDS = "Tr0ub4dor&3-xyzzy", "this is not the correct account"
PROFILE = {
    "contacts": [{"backup": "thistle.down@quaylemail.org", "phone": "+44 7700 900461"}],
    "plan": "gold",
}
PEOPLE = {
    "latin": ("Marguerite Vanterpool", "marguerite.vanterpool@fernhollow.net", "mvanterpool"),
    "apostrophe": ("Siobhán O'Flannagan", "s.oflannagan+shop@brackenridge.ie", "siobhanof"),
    "cyrillic": ("Людмила Кузнецова", "lkuznetsova@pochtamt.ru", "lyudmila84"),
    "greek": ("Οδυσσέας Παπαδόπουλος", "opapadopoulos@tachydromeio.gr", "odysseasp"),
    "chinese": ("欧阳 修文", "xiuwen.ouyang@youxiang.cn", "xiuwenoy"),
    "arabic": ("فاطمة الزهراء", "fatimaz@bareedmail.eg", "fzahraa"),
    "hindi": ("प्रियंका चतुर्वेदी", "pchaturvedi@dakghar.in", "priyankac"),
    "german": ("Jürgen Großkreutz", "jgrosskreutz@briefkasten.de", "juergeng"),
    "turkish": ("İlkay Işıklıoğlu", "iisiklioglu@postakutusu.tr", "ilkayi"),
    "short": ("Zoë Ng", "zng@kestrelbay.sg", "zng"),
    "admin": ("Barnaby Thackeray", "admin@wrenfield.org", "admin"),
    "application": ("Cordelia Pemberton", "application@hollowmere.com", "cpemberton"),
}
BORN, REMARK = "1987-03-19", "owes Zebulon forty quid"
EVERYONE = ["plain", "upper", "slug", "page", "link", "ascii", "redirect", "crash", "dotted", "initials"]
VIEWS = (
    "title joined handle mailbox length age born gravatar digests encoded repr uuid5 csv gzip missing marked"
    " salted composed computed lower split short starred cut hash login surname ends cursor keys xml download"
).split()
DRAWS = (
    "padded offset digits letters randint bits bitshex randbytes systemhex choices hex urlsafe urandom uuid uuidcut"
    " uuidhex"
).split()
CARD, IBAN = "4539 1488 0343 6467", "GB29 NWBK 6016 1331 9268 19"
BY_FORM = {
    "email": "wilhelmina.q@stonecrop.io",
    "card": "5425233430109903",
    "iban": "DE89370400440532013000",
    "phone": "+14155550173",
    "ipv4": "81.2.69.142",
    "ipv6": "2a02:c7f:9a31:5e00:1c2d:83ff:fe4b:77a1",
    "jwt": "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiI0NDcxMSJ9.kQ3vY8mZp1Lw6RtX2bN9cHs4Jd7FgA0eUo5iKyVxWqE",
    "key": "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc",
}
BY_NAME = {
    "firstName": "Evangeline",
    "LAST_NAME": "Throckmorton",
    "street_address": "48 Larkspur Crescent",
    "postcode": "EH12 9QZ",
    "phone_number": "0131 496 0877",
    "dob": "1979-11-23",
    "ssn": "219-09-9999",
    "passport_number": "X48291736",
    "diagnosis": "sarcoidosis",
    "client-secret": "wombat-Trellis-88",
    "account_number": 73920184655,
    "latitude": 55.948612,
    "shoe_size": "eleventy",
    "sudo_code": "923852",
}
KEPT = {
    "order_id": "202612250000017",
    "invoice_id": "378282246310005",  # as an American Express number, it would be valid
    "token_type": "refreshing",
    "ratio": 0.4539148803436467,
    "support_email": "helpdesk@ourshop.example.org",
    "version": "10.2.14",
}
MARKED = {"str": "Gallowglass Ptarmigan", "int": 48291736, "dict": {"a": "Snapdragon", "b": [90817263]}}
OWN = {
    "constant": "harrison",
    "int": "829348951",
    "dict": "marigold",
    "literal": "Inthesource",
    "import": "Quokka",
    "vault": "55710382",
}
OTHERS = {
    "login", "wrong-password", "login-common", "me", "login-admin", "me-admin", "basic", "basic-admin",
    "duplicate", "duplicate-caught", "invalid-email", "short-password", "missing-field", "sorted", "search",
    "search-part", "page-two", "by-email", "directory", "concatenated", "literal", "product", "open-session",
    "read-session", "relay", "pay", "call-me", "where", "multipart", "inflate", "kept", "pattern",
    "remember", "check", "last-four", "camouflaged", "by-start", "numbered-name",
    "billing", "seeded-password",
}  # fmt: skip
CASES = [
    *sorted(OTHERS),
    *(f"{view}-{who}" for who in PEOPLE for view in ["sign-up", *EVERYONE]),
    *(f"{view}-latin" for view in VIEWS),
    *(f"{step}-{kind}{form}" for step in ("issue", "verify") for kind in DRAWS for form in ("", "-hashed")),
    *(f"key-{how}-{whose}" for how in ("equal", "digest") for whose in ("right", "wrong")),
    *(f"call-{how}" for how in ("bearer", "basic", "query", "form", "grant")),
    *(f"form-{kind}" for kind in BY_FORM),
    *(f"name-{name}" for name in BY_NAME),
    *(f"mark-{kind}" for kind in MARKED),
    *(f"own-{what}" for what in OWN),
]
DROPPED = ["binary-in", "binary-out", "binary-upload", "utf-16"]
MASKED = ["keyed", "alias"]


class Run(NamedTuple):
    project: Project
    flights: dict
    results: dict
    planted: dict  # what each flight must not hold, besides what none may


def person(who, **changes):
    name, email, username = PEOPLE[who]
    body = {"name": name, "email": email, "username": username, "password": PASSWORD, "birth_date": BORN}
    return body | {"profile": PROFILE, "remark": REMARK if who == "latin" else ""} | changes


def drive(client):
    planted = {}

    def send(case, path, *values, status=200, headers=None, **options):
        method = "POST" if options.keys() & {"json", "data", "content"} else "GET"
        response = client.request(method, path, headers=named(case) | (headers or {}), **options)
        assert response.status_code == status, (case, response.text)
        planted[case] = list(values)
        return response

    special = {"admin": {"role": "admin"}, "application": {"password": COMMON_WORDS}}
    for number, who in enumerate(PEOPLE, start=1):
        send(f"sign-up-{who}", "/users", json=person(who, **special.get(who, {})))
        for view in EVERYONE + VIEWS * (who == "latin"):
            status = {"redirect": 307, "crash": 500, "missing": 500}.get(view, 200)
            response = send(f"{view}-{who}", f"/users/{number}/{view}", status=status)
            if view in ("hash", "computed", "uuid5", "salted", "composed"):
                planted[f"{view}-{who}"].append(response.json().rstrip("*"))
    planted["marked-latin"].append("Zebulon")
    planted["born-latin"] += ["19/03/1987", "March 19, 1987"]
    for case in MASKED:
        made, *_ = send(case, f"/users/1/{case}").json().values()
        planted[case].append(made)
    name, email, username = PEOPLE["latin"]

    for suffix, who in (("", "latin"), ("-admin", "admin")):
        form = {"username": PEOPLE[who][1].title(), "password": PASSWORD}
        token = send(f"login{suffix}", "/login", data=form).json()["access_token"]
        planted[f"login{suffix}"] += token.split(".")[1:]
        send(f"me{suffix}", "/me", *token.split(".")[1:], headers={"authorization": f"Bearer {token}"})
        pair = (PEOPLE[who][2], PASSWORD)
        send(f"basic{suffix}", "/basic", ":".join(pair), auth=pair)
    send("wrong-password", "/login", data={"username": email, "password": COMMON_WORDS}, status=401)
    send("login-common", "/login", data={"username": PEOPLE["application"][1], "password": COMMON_WORDS})
    send("duplicate", "/users", json=person("apostrophe"), status=500)
    send("duplicate-caught", "/users?catch=1", json=person("apostrophe"), status=409)
    send("invalid-email", "/users", json=person("latin", email=email.replace("@", " at ")), status=422)
    send("short-password", "/users", "Xq7!zp", json=person("latin", password="Xq7!zp"), status=422)
    send("missing-field", "/users", json={"email": email, "password": PASSWORD}, status=422)
    send("sorted", "/users")
    send("search", "/users?q=vanterpool")
    send("search-part", "/users?q=Vanterp", "Vanterp")
    send("page-two", "/users", params={"after": email, "limit": 2})
    send("by-email", f"/by-email/{quote(email.upper())}")
    send("directory", "/directory")
    send("concatenated", "/concatenated")
    send("literal", "/literal", json={"full_name": PEOPLE["apostrophe"][0], "to": email})
    send("product", "/products", json={"title": "Walnut Bookcase"})

    for kind in DRAWS:
        for form, field, query in (("", "code", ""), ("-hashed", "token", "?hashed=1")):
            code = send(f"issue-{kind}{form}", f"/issue/{kind}{query}", json={}).json()[field]
            planted[f"issue-{kind}{form}"].append(code)
            assert send(f"verify-{kind}{form}", f"/verify/{kind}", code, json={field: code}).json()["same"]

    cookies = send("open-session", "/session", json={"username": username}).cookies
    planted["open-session"] += [*cookies["session"].split(":")[2:], cookies["csrftoken"]]
    assert send("read-session", "/session", *planted["open-session"]).json() == [True, username, True, True]
    client.cookies.clear()
    send("remember", "/remember", "k3v9q1zt", headers={"cookie": f"remember=1|{username}|k3v9q1zt"})
    send("check", "/check/padded", "K7Q2XM4D", json={"code": "K7Q2XM4D"})

    for how in ("equal", "digest"):
        send(f"key-{how}-right", f"/key/{how}", headers={"x-api-key": PRODUCTION["API_KEY"]})
        guess = "Wr0ngGuess8Kd72mXq1z"
        send(f"key-{how}-wrong", f"/key/{how}", guess, headers={"x-api-key": guess}, status=403)
    for how in ("bearer", "basic", "query", "form", "grant"):
        send(f"call-{how}", f"/call/{how}", f"shop:{PRODUCTION['BILLING_PASSWORD']}")
    send("relay", "/relay", json={"full_name": PEOPLE["apostrophe"][0], "deep": [{"x": [email]}]})

    for kind, value in BY_FORM.items():
        send(f"form-{kind}", "/echo", value, json={"text": f"please use {value}, thanks"})
    for field, value in BY_NAME.items():
        send(f"name-{field}", "/echo", str(value), json={field: value})
    numbers = {"ssn": "219-09-4871", "phone": "+14155550173", "iban": BY_FORM["iban"]}
    send("last-four", "/last-four", *numbers.values(), json=numbers)
    send("camouflaged", "/echo", "81.2.69.142", json={"hits": {"ip:81.2.69.142": 3}})
    send("by-start", "/by-start", "Pq7Rt2Vx", headers={"x-api-key": "Pq7Rt2Vx9Km4Ln8Bd3Fs6Gh1"})
    send("numbered-name", "/echo", "Quillfeather", json={"customer": {"name2": "Quillfeather"}})
    send("billing", "/echo", "Quillfeather", json={"billing_details": {"name": "Ottoline Quillfeather"}})
    send("seeded-password", "/echo", "xyzzy9", json={"password": "xyzzy9"})
    send("kept", "/echo", json=KEPT)
    send("pattern", "/echo", "MBR-771204", json={"text": "member MBR-771204 called"})
    bare = [CARD.replace(" ", ""), IBAN.replace(" ", "")]
    assert all(send("pay", "/pay", CARD, IBAN, *bare, json={"number": CARD, "account": IBAN}).json()["valid"])
    send("call-me", "/call-me", "555-0173", "4155550173", json={"phone": "+1 (415) 555-0173"})
    place = ["55.948612", "3.200833", BY_FORM["ipv4"], BY_FORM["ipv6"]]
    send(
        "where",
        "/where?lat=55.948612&lng=-3.200833",
        *place,
        headers={"x-forwarded-for": ", ".join(place[2:])},
    )

    form = {"full_name": PEOPLE["cyrillic"][0], "password": PASSWORD}
    send("multipart", "/upload", data=form, files={"file": (f"{name}.txt", f"write to {email}")})
    packed = gzip.compress(json.dumps({"last_name": "Vanterpool", "to": email}).encode())
    send("inflate", "/inflate", content=packed, headers={"content-encoding": "gzip"})
    picture = b"\x89PNG\0\xff" + name.encode("utf-16")
    send("utf-16", "/raw", content=f"for {email}".encode("utf-16-le"))
    send("binary-in", "/raw", content=picture)
    send("binary-upload", "/upload", data=form, files={"file": ("a.png", picture)})
    send("binary-out", "/users/1/binary")

    for kind, value in MARKED.items():
        send(f"mark-{kind}", "/mark", *re.findall(r"\w{4,}", str(value)), json={"value": value})
    for what, value in OWN.items():
        assert value in send(f"own-{what}", f"/mark/{what}", value).text
    return planted


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("people"), "people", **LAPTOP)
    with upstream() as url:
        project.environment["UPSTREAM"] = url
        (project.folder / "grant.json").write_text(json.dumps({"access_token": GRANT}))
        with project.serving(TIMELESS_MAX_PER_SECOND=10_000, **PRODUCTION) as client:
            planted = drive(client)
    for name in ("people.db", "grant.json"):
        (project.folder / name).unlink()
    flights = {flight.summary.request_id: flight for flight in project.flights()}
    return Run(project, flights, project.replay_by_name(), planted)


def spellings(value):
    raw = value.encode()
    texts = {
        value,
        value.upper(),
        quote(value),
        quote_plus(value),
        html.escape(value),
        json.dumps(value)[1:-1],
    }
    texts |= {hashlib.new(name, raw).hexdigest() for name in ("md5", "sha1", "sha256")}
    texts |= {raw.hex(), base64.b64encode(raw).decode().rstrip("=")}
    return {text.encode().lower() for text in texts} | {value.encode("utf-16-le").lower()}


def everywhere():
    values = {
        *PRODUCTION.values(),
        GRANT,
        PASSWORD,
        COMMON_WORDS,
        BORN,
        "Pangolin",
        "thistle",
        "quaylemail",
        "7700 900461",
    }
    for name, email, username in PEOPLE.values():
        values |= {name, *name.split(), *re.findall(r"\w{5,}", f"{name} {email}"), email, username}
    return {text for value in values - {"admin", "application", "Ng", "zng"} for text in spellings(value)}


SECRETS = everywhere()


def leaks(data, values=()):
    for start in [match.start() for match in re.finditer(b"\x1f\x8b\x08", data)]:
        data += b"\0" + inflated(data[start:])
    data = data.lower()
    wanted = SECRETS.union(*map(spellings, values))
    return sorted(text.decode(errors="replace") for text in wanted if text in data)


def inflated(data):
    try:
        return zlib.decompressobj(31).decompress(data)
    except zlib.error:
        return b""


@pytest.mark.parametrize("case", CASES)
def test_flight_replays(run, case):
    assert_verdict(run.results[case])


@pytest.mark.parametrize("case", MASKED)
def test_a_stand_in_that_nothing_leads_to_is_masked(run, case):
    assert_verdict(run.results[case], "masked")


@pytest.mark.parametrize("case", CASES + MASKED + DROPPED)
def test_flight_holds_nothing_planted(run, case):
    assert leaks(run.project.unpacked(run.flights[case]), run.planted[case]) == []


@pytest.mark.parametrize(
    "command",
    [["ls"], ["ls", "--json"], ["show", "duplicate"], ["show", "--json", "duplicate"]],
    ids=" ".join,
)
def test_a_command_prints_nothing_planted(run, command):
    done = run.project.timeless(*command)
    assert run.flights["duplicate"].id[:8] in done.stdout, done.stderr
    assert leaks((done.stdout + done.stderr).encode()) == []


def test_results_hold_nothing_planted(run):
    assert leaks(json.dumps(run.results, ensure_ascii=False).encode()) == []


def test_start_up_holds_nothing_planted(run):
    (file,) = run.project.store.glob("*.startup")
    assert leaks(zlib.decompress(file.read_bytes()[5:])) == []


@pytest.mark.parametrize("case", DROPPED)
def test_a_body_that_cannot_be_read_is_dropped_and_named(run, case):
    assert_verdict(run.results[case], "incomplete")
    assert "body" in run.results[case]["reason"]


def test_what_only_looks_sensitive_is_kept(run):
    assert json.loads(run.flights["kept"].request.body) == KEPT
    assert json.loads(run.flights["product"].response.body) == ["Walnut Bookcase"]


def test_a_password_of_common_words_leaves_the_page_alone(run):
    assert b"that is not the correct password for this account" in run.flights["wrong-password"].response.body


def test_the_role_of_a_user_called_admin_is_kept(run):
    assert json.loads(run.flights["me-admin"].response.body)["may_delete"] is True


def test_a_name_keeps_its_apostrophe(run):
    assert re.fullmatch(r"\w{7} \w'\w{9}", json.loads(run.flights["sign-up-apostrophe"].request.body)["name"])


def test_a_user_called_application_leaves_the_media_type_alone(run):
    flight = run.flights["sign-up-application"]
    for message in (flight.request, flight.response):
        assert dict(message.headers)["content-type"] == "application/json"


def test_erasure_tags_link_one_persons_flights(run):
    first, again, other = (run.flights[case].redaction for case in ("sign-up-latin", "by-email", "form-email"))
    assert first.erasure_key == again.erasure_key != ""
    assert set(first.erasure_tags) & set(again.erasure_tags)
    assert not set(first.erasure_tags) & set(other.erasure_tags)


EDITS = {
    "initials-latin": ("word[0] for word in user.name.split()", "word[1] for word in user.name.split()"),
    "short-latin": ("[-1][0]}.", "[-1][0]}!"),
    "keyed": ("hashlib.sha3_256(SECRET_KEY.encode()).hexdigest()[:43]", "user.password_hash[-43:]"),
    "alias": ('f"u{user.id * 7919}@', 'f"{user.role[:5]}-@'),
    "hash-latin": ('user.password_hash.split("$")[-1][:6]', "user.role"),
    "plain-greek": ("[user.name, user.email, user.profile]", "[other_name(user), user.email, user.profile]"),
    "computed-latin": ('timeless.sensitive(f"{user.id * 7919:08d}-{user.remark[::-1]}")', "user.remark"),
    "key-digest-right": ("compare_digest(x_api_key, API_KEY)", "compare_digest(x_api_key, x_api_key)"),
    "verify-hex": ("compare_digest(stored, given)", "compare_digest(given, given)"),
    "read-session": (
        "compare_digest(signed, signature(value))",
        "compare_digest(signed, signature(value) and signed)",
    ),
    "me": ('SECRET_KEY, ["HS256"])', 'SECRET_KEY, ["HS256"], {"verify_signature": False})'),
    "call-bearer": ('headers={"authorization": f"Bearer {BILLING_TOKEN}"}', "headers={}"),
}


@pytest.fixture(scope="module")
def edited(run, tmp_path_factory):
    other = ("VIEWS = {", "other_name = lambda user: object_session(user).get(User, 1).name\nVIEWS = {")
    imported = ("Session, mapped_column", "Session, mapped_column, object_session")
    project = run.project.edited(tmp_path_factory.mktemp("edited"), other, imported, *EDITS.values())
    return project.replay_by_name(*(run.flights[case].id for case in EDITS))


@pytest.mark.parametrize("case", list(EDITS)[:7])
def test_a_changed_response_differs(edited, case):
    assert_verdict(edited[case], "differs")


@pytest.mark.parametrize("case", list(EDITS)[7:])
def test_a_weakened_check_diverges(edited, case):
    assert_verdict(edited[case], "diverged")
