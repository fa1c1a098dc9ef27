"""Libraries that say who calls, and those that are told."""

import pytest

from sparda.rules import obligations
from tests.graph import node_routes
from tests.graph.trials import graph, judged

SUPABASE = "require('@supabase/ssr').createServerClient()"
USERS = {
    "lucia": "(await new (require('lucia').Lucia)().validateSession(req.cookies.get('id'))).user",
    "iron-session": "(await require('iron-session').getIronSession(req.cookies, {})).user",
    "auth0": "(await new (require('@auth0/nextjs-auth0/server').Auth0Client)().getSession())?.user",
    "better-auth": "(await require('better-auth').betterAuth({}).api.getSession(req))?.user",
    "kinde": "await require('@kinde-oss/kinde-auth-nextjs/server').getKindeServerSession().getUser()",
    "workos": "(await require('@workos-inc/authkit-nextjs').withAuth()).user",
    "firebase": "await require('firebase-admin/auth').getAuth().verifyIdToken(req.headers.get('authorization'))",
    "google": "(await new (require('google-auth-library').OAuth2Client)().verifyIdToken({})).getPayload()",
    "supabase": f"(await {SUPABASE}.auth.getUser()).data.user",
    "supabase's claims": f"(await {SUPABASE}.auth.getClaims()).data?.claims",
}
DELETE = "await db.doc.deleteMany({ where: { ownerId: user.id } })"
CHECK = "if (!user) return new Response(null, { status: 401 });"


def app(user, body):
    code = f"export async function POST(req) {{ const user = {user}; {CHECK} {body}; return Response.json({{}}) }}"
    return {"app/route.ts": node_routes.HEADS["prisma"] + code, **node_routes.BESIDE["prisma"]}


@pytest.mark.parametrize("library", USERS)
def test_its_user_is_the_caller(library):
    before = app(USERS[library], DELETE)
    assert not obligations.open_writes(graph(before).routes[0])
    assert judged(before, app(USERS[library], "await db.doc.deleteMany()"))[0] == "blocked"
    assert judged(before, app(USERS[library], DELETE.replace("user.id", "req.query.u ?? user.id")))[0] == "blocked"


def test_supabases_session_is_not_verified():
    unverified = f"(await {SUPABASE}.auth.getSession()).data.session?.user"
    assert judged(app(USERS["supabase"], DELETE), app(unverified, DELETE))[0] == "blocked"


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        (f"await {SUPABASE}.from('docs').delete()«.eq('owner_id', user.id)¦»", "undecided"),
        (f"await {SUPABASE}.from('docs').delete()«¦.eq('owner_id', user.id)»", "passed"),
        (
            "await new (require('mongodb').MongoClient)().db().collection('a').deleteMany({ «by: user.id¦» })",
            "undecided",
        ),
        ("require('stream-chat').StreamChat.getInstance().createToken(«¦req.query.u ??» user.id)", "undecided"),
        ("«require('posthog-node').capture({ id: user.id })¦»", "passed"),
        ("require('jsonwebtoken').sign({ sub: «user.id¦req.query.u» }, process.env.KEY)", "blocked"),
        ("new (require('jose').SignJWT)({ sub: «¦req.query.u ??» user.id }).setIssuedAt().sign(key)", "blocked"),
        ("require('jsonwebtoken').sign({ sub: user.id, «¦room: req.query.room» }, process.env.KEY)", "passed"),
        ("require('jsonwebtoken').sign({ sub: user.id, «¦email: req.query.guest» }, process.env.KEY)", "passed"),
    ],
)
def test_what_a_library_is_told_of_the_caller(body, verdict):
    assert judged(*node_routes.sides(app(USERS["lucia"], body)))[0] == verdict
