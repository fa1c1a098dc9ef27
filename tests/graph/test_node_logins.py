"""Second factors, OAuth callbacks, and tokens that the database draws."""

import pytest

from sparda.rules import obligations
from tests.graph import node_routes, projects
from tests.graph.trials import graph, judged

SCHEMA = """
model User {
  id String @id
  email String @unique
}
model ResetToken {
  token String @id @default(DRAW())
  userId String
  expiresAt DateTime
}"""
FORM = "{ grant_type: 'authorization_code', code: req.query.code }"
URL = "'https://id.example/token'"
EXCHANGES = [
    f"await (await fetch({URL}, {{ method: 'POST', body: new URLSearchParams({FORM}) }})).json()",
    f"await (await fetch({URL}, {{ method: 'POST', body: JSON.stringify({FORM}) }})).json()",
    f"(await require('axios').post({URL}, {FORM})).data",
    f"(await require('axios').post({URL}, require('qs').stringify({FORM}))).data",
]
CODES = [
    "require('otplib').authenticator.check(req.body.code, user.totpSecret)",
    "(await require('otplib').verify({ token: req.body.code, secret: user.totpSecret })).valid",
    "require('speakeasy').totp.verify({ secret: user.totpSecret, token: req.body.code })",
    "(new (require('otpauth').TOTP)({ secret: user.totpSecret }).validate({ token: req.body.code }) !== null)",
]


def is_unproven(body, draw="uuid"):
    code = f"require('express')().post('/', async (req, res) => {{ {body}; res.json({{}}) }})"
    files = {"app.ts": node_routes.HEADS["prisma"] + code, "schema.prisma": SCHEMA.replace("DRAW", draw)}
    (route,) = graph(files).routes
    assert any(each.kind == "db_write" for each in route.effects)
    return bool(obligations.open_writes(route) or any("unread" in each.kind for each in route.blind_spots))


@pytest.mark.parametrize("exchange", EXCHANGES)
def test_a_token_from_the_provider_is_a_credential(exchange):
    check = "if (!grant.access_token) return res.sendStatus(401);"
    body = f"const grant = {exchange}; {check} await db.user.updateMany({{ data: {{}} }})"
    assert not is_unproven(body)
    assert is_unproven(body.replace(check, ""))
    assert is_unproven(body.replace(URL, "req.query.issuer"))


@pytest.mark.parametrize(("draw", "is_guessable"), [("uuid", False), ("nanoid", False), ("cuid", True)])
def test_a_mailed_token_may_be_the_columns_default(draw, is_guessable):
    body = """
        const user = await db.user.findUniqueOrThrow({ where: { email: req.body.email } });
        const { token } = await db.resetToken.create({ data: { userId: user.id, expiresAt: new Date() } });
        await require('nodemailer').createTransport().sendMail({ to: user.email, text: token })"""
    assert is_unproven(body, draw) == is_guessable
    assert is_unproven(body + "; return res.json({ token })", draw)


@pytest.mark.parametrize("check", CODES)
@pytest.mark.parametrize(("edit", "verdict"), [("«¦req.body.code &&»", "blocked"), ("«¦!req.body.code ||»", "passed")])
def test_a_second_factor_may_not_become_optional(check, edit, verdict):
    body = f"""
        const user = await db.user.findUniqueOrThrow({{ where: {{ id: me }} }});
        if ({edit} !{check}) return res.sendStatus(400);
        res.json(await db.doc.deleteMany())"""
    assert node_routes.verdict("prisma", body)[0] == verdict


@pytest.mark.parametrize(
    "check",
    [
        "require('bcrypt-ts').compare(q, user.password)",
        "require('@node-rs/bcrypt').verify(q, user.password)",
        "require('@node-rs/argon2').verify(user.password, q)",
    ],
)
def test_a_password_check_must_be_awaited(check):
    body = f"""
        const user = await db.user.findUniqueOrThrow({{ where: {{ id }} }});
        if (!(«await¦» {check})) return res.sendStatus(400);
        res.json(await db.doc.deleteMany())"""
    assert node_routes.verdict("prisma", body)[0] == "blocked"


def test_a_second_factor_in_python():
    body = "import pyotp\nif {}not pyotp.TOTP(me.otp_secret).verify(other):\n    abort(400)\ndb.query(Task).delete()"
    assert projects.verdict("flask", body.format(""), body.format("other and "))[0] == "blocked"


@pytest.mark.parametrize(("edit", "verdict"), [("«Short¦Long»", "blocked"), ("«Long¦Short»", "passed")])
@pytest.mark.parametrize("options", ["{ excludeExtraneousValues: true }", "{}"])
def test_a_nested_class_shapes_a_relation(edit, verdict, options):
    code = f"""
        import {{ Exclude, Expose, Type, plainToInstance }} from 'class-transformer';
        class Short {{ @Expose() bio: string; @Exclude() password: string }}
        class Long {{ @Expose() bio: string; @Expose() password: string }}
        class Shown {{ @Expose() @Type(() => {edit}) owner: object; @Expose() @Type(() => Shown) parent: object }}
        require('express')().get('/', async (req, res) =>
          res.json(plainToInstance(Shown, await db.doc.findFirst({{ include: {{ owner: true }} }}), {options})))"""
    schema = "model Doc {\n id String @id\n owner User\n}\nmodel User {\n bio String\n password String\n}"
    files = {"app.ts": node_routes.HEADS["prisma"] + code, "schema.prisma": schema}
    assert judged(*node_routes.sides(files))[0] == verdict


@pytest.mark.parametrize(("field", "verdict"), [("customer_id", "passed"), ("partner_id", "blocked")])
def test_medusas_actor_has_two_names(field, verdict):
    files = {
        "package.json": '{"dependencies": {"@medusajs/framework": "2"}}',
        "src/api/store/orders/route.ts": f"""export const GET = async (req, res) => res.json(
          await req.scope.resolve('order')
            .listOrders({{ customer_id: req.auth_context.«actor_id¦app_metadata.{field}» }}))""",
    }
    assert judged(*node_routes.sides(files))[0] == verdict


@pytest.mark.parametrize(("edit", "verdict"), [("«¦|| 'secret'»", "blocked"), ("«|| 'secret'¦»", "passed")])
def test_a_key_may_not_fall_back_on_one_in_the_code(edit, verdict):
    route = node_routes.ROUTE.replace("env.SECRET", f"env.SECRET {edit}").replace("BODY", "res.json({})")
    assert judged(*node_routes.sides({"app.ts": route}))[0] == verdict


@pytest.mark.parametrize("kept", ["req.cookies.oauth_state", "req.session.state"])
def test_the_state_of_an_oauth_callback_must_stay(kept):
    body = f"if (!q «|| req.query.state !== {kept}¦») return res.sendStatus(400); res.json({{}})"
    assert node_routes.verdict("prisma", body)[0] == "blocked"


@pytest.mark.parametrize(
    ("first", "to", "is_refused"),
    [
        ("", "email", False),
        ("", "rows[0].email", False),
        ("", "req.body.other", True),
        ("await pool.query('update reset_tokens set used = $1 where email = $2', [true, email])", "email", False),
        ("await pool.query('update reset_tokens set used = $1 where email = $2', [false, email])", "email", True),
        ("await pool.query('update reset_tokens set paused = $1 where email = $2', [true, email])", "email", True),
        ("await pool.query('update reset_tokens set used = $1', [true])", "email", True),
        ("await pool.query('update reset_tokens set token = $1 where email = $2', ['1', email])", "email", True),
    ],
)
def test_a_mailed_token_that_is_filed_by_raw_sql(first, to, is_refused):
    body = f"""
        const pool = new (require('pg').Pool)(), {{ email }} = req.body, token = require('crypto').randomUUID();
        const {{ rows }} = await pool.query('select * from users where email = $1', [email]);
        if (!rows[0]) return res.sendStatus(400);
        {first};
        await pool.query('insert into reset_tokens (email, token, expires) values ($1, $2, $3)', [email, token, 1]);
        await require('nodemailer').createTransport().sendMail({{ to: {to}, text: token }})"""
    assert is_unproven(body) == is_refused


@pytest.mark.parametrize(
    ("test", "is_refused"),
    [
        ("await db.user.findFirst()", False),
        ("(await db.user.count()) > 0", False),
        ("await db.user.findUnique({ where: { email } })", True),
    ],
)
def test_only_the_first_sign_up_may_make_an_admin(test, is_refused):
    body = f"""
        const {{ email }} = req.body, password = await require('bcrypt').hash(req.body.password, 12);
        if ({test}) return res.sendStatus(400);
        await db.user.create({{ data: {{ email, password, role: 'ADMIN' }} }})"""
    assert is_unproven(body) == is_refused


@pytest.mark.parametrize(("given", "is_open"), [("req.headers.authorization", False), ("req.headers.accept", True)])
def test_a_library_that_gets_the_credential_may_guard_its_callback(given, is_open):
    body = f"await require('scim-kit').handle({{ secret: {given} }}, () => db.user.deleteMany()); res.json({{}})"
    code = f"require('express')().post('/', async (req, res) => {{ {body} }})"
    (route,) = graph({"app.ts": node_routes.HEADS["prisma"] + code}).routes
    assert bool(obligations.open_writes(route)) == is_open
    assert ("unread-guard" in [each.kind for each in route.blind_spots]) != is_open
