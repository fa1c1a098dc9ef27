import pytest

from sparda.rules import obligations
from sparda.rules.aggregates import Aggregates
from tests.graph.node_routes import HEADS, ROUTE
from tests.graph.trials import graph

SCHEMA = """
model User {
  id String @id
}
model Account {
  id String
  COLUMN String
  slug String @unique
  userId String
  user User @relation(fields: [userId], references: [id], onDelete: Cascade)
  @@id([id, userId])
}
model Entry {
  id String @id
  accountId String
  userId String
  account Account @relation(fields: [accountId, userId], references: [id, userId], onDelete: Cascade)
}"""
UPDATE = "await db.account.update({ where: { id }, data: DATA }); res.json({})"


def broken(files):
    found = graph(files)
    return {each.rule for route in found.routes for each in obligations.discharge(route, Aggregates(found.tables))}


def express(body, column="name"):
    code = HEADS["prisma"] + ROUTE.replace("BODY", body)
    return broken({"app.ts": code, "schema.prisma": SCHEMA.replace("COLUMN", column)})


@pytest.mark.parametrize(("column", "is_a_root"), [("balance", True), ("currency", True), ("name", False)])
def test_an_account_that_holds_money_is_an_aggregate(column, is_a_root):
    body = "await db.entry.create({ data: { accountId: id } });" + UPDATE.replace("DATA", "{}")
    assert express(body, column) == ({"NON_ATOMIC_AGGREGATE_WRITE"} if is_a_root else set())


def test_each_value_that_a_column_may_get_is_judged_by_itself():
    assert express(UPDATE.replace("DATA", "{ slug: q ? req.body.slug : `of-${me}` }")) == {
        "UNVALIDATED_CONSTRAINED_WRITE"
    }
    check = "if (!/^[a-z]+$/.test(req.body.slug)) return res.sendStatus(400);"
    assert not express(check + UPDATE.replace("DATA", "{ slug: q ? req.body.slug : undefined }"))


@pytest.mark.parametrize(("name", "is_mail"), [("sendEmail", True), ("sendBatchEmail", True), ("renderEmail", False)])
def test_mail_through_a_library_that_is_not_modelled(name, is_mail):
    body = f"await require('@acme/email').{name}({{ to: q }});" + UPDATE.replace("DATA", "{}")
    assert express(body) == ({"IRREVERSIBLE_OBSERVABLE"} if is_mail else set())


@pytest.mark.parametrize(
    ("steps", "stands"), [(("email", "write"), True), (("write", "email"), False), (("feed", "write"), False)]
)
def test_a_notification_of_medusas_is_mail(steps, stands):
    notify = "await req.scope.resolve('notification').createNotifications({{ to: req.body.to, channel: '{}' }});"
    write = "await req.scope.resolve('customer').updateCustomers(req.params.id, {});"
    body = "".join(write if each == "write" else notify.format(each) for each in steps)
    files = {
        "package.json": '{"dependencies": {"@medusajs/framework": "2"}}',
        "src/api/admin/[id]/route.ts": f"export const POST = async (req, res) => {{ {body} res.json({{}}) }}",
    }
    assert broken(files) == ({"IRREVERSIBLE_OBSERVABLE"} if stands else set())


ENTRY, ACCOUNT = "db.entry.create({ data: { accountId: id } })", "db.account.update({ where: { id }, data: {} })"


@pytest.mark.parametrize(
    ("body", "is_atomic"),
    [
        (f"await db.$transaction([{ENTRY},\n{ACCOUNT}]);", True),
        (f"const all = [{ENTRY}];\nall.push({ACCOUNT});\nawait db.$transaction(all);", True),
        (f"await db.$transaction([...req.body.all.map(() => {ENTRY}), {ACCOUNT}]);", True),
        (f"await {ENTRY};\nawait db.$transaction([{ACCOUNT}]);", False),
        (f"const made = async () => [await {ENTRY}, {ACCOUNT}];\nawait db.$transaction(await made());", False),
        (f"const all = [];\n{ENTRY}.then(() => 1);\nall.push({ACCOUNT});\nawait db.$transaction(all);", False),
        (f"await db.$transaction([{ENTRY}]);\nawait {ACCOUNT};", False),
        (f"const all = [];\nawait {ENTRY};\nall.push({ACCOUNT});\nawait db.$transaction(all);", False),
    ],
)
def test_a_list_of_queries_is_one_transaction(body, is_atomic):
    assert express(body + "res.json({})", "balance") == (set() if is_atomic else {"NON_ATOMIC_AGGREGATE_WRITE"})
