"""What Medusa's own middleware and workflows make of a route's filters and values."""

import pytest

from tests.graph.node_routes import sides
from tests.graph.trials import judged

TABLE = """
import * as http from '@medusajs/framework/http';
import { WishStatus } from '@medusajs/framework/utils';
import { z } from 'zod';
const signedIn = http.authenticate('customer', ['bearer']);
const query = http.validateAndTransformQuery(z.object({ title: z.string() }));
const body = more => http.validateAndTransformBody(z.object({ title: z.string(), ...more }));
export default http.defineMiddlewares([{ matcher: '/*', middlewares: [LAYERS] }]);
"""
LIST = """
export const GET = async (req, res) => {
  const variables = { filters: { ...req.filterableFields, MORE }, skip: 0 };
  const { rows } = await req.scope.resolve('remoteQuery')({ entryPoint: 'customer_wish', variables });
  res.json({ rows, all: await req.scope.resolve('wish').listWishes(req.filterableFields) });
};"""
WRITE = """
import { updateWishesWorkflow } from '@medusajs/core-flows';
export const POST = async (req, res) => {
  await updateWishesWorkflow(req.scope).run({ input: INPUT });
  res.end();
};"""
OWN = "{ selector: { id: req.auth_context.actor_id }, update: req.«validatedBody¦BODY» }"
OWNER = "signedIn, body({ «¦customer_id: z.string()» })"


def verdict(layers, handler, area="store"):
    files = {"src/api/middlewares.ts": TABLE.replace("LAYERS", layers), f"src/api/{area}/wishes/route.ts": handler}
    return judged(*sides(files))


@pytest.mark.parametrize(
    ("layers", "more", "expected"),
    [
        ("signedIn, query", "«customer_id: req.auth_context.actor_id¦»", "blocked"),
        ("«signedIn¦http.unlessPath(/wishes$/, signedIn)», query", "", "blocked"),
        ("«signedIn¦http.unlessPath(/health$/, signedIn)», query", "", "passed"),
        ("query, http.applyDefaultFilters({ «status: WishStatus.PUBLISHED¦» })", "", "blocked"),
        ("query, http.applyDefaultFilters({ is_active: true«, is_internal: false¦» })", "", "blocked"),
        (
            "query, http.applyDefaultFilters({ is_active: true })«¦, http.clearFiltersByKey(['is_active'])»",
            "",
            "blocked",
        ),
        ("query, http.applyDefaultFilters({ status: «'published'¦() => WishStatus.PUBLISHED» })", "", "passed"),
        ("query, http.applyDefaultFilters({ is_active: true })«¦, http.clearFiltersByKey(['title'])»", "", "passed"),
    ],
)
def test_filters(layers, more, expected):
    found, reasons = verdict(layers, LIST.replace("MORE", more))
    assert found == expected, reasons


@pytest.mark.parametrize(
    ("area", "layers", "given", "expected"),
    [
        ("store", "signedIn«, body({})¦»", OWN.replace("BODY", "body"), "blocked"),
        ("store", "signedIn, body({ «¦note: z.string()» })", OWN.replace("BODY", "validatedBody"), "passed"),
        ("store", OWNER, "{ ...req.validatedBody, id: req.params.id }", "blocked"),
        ("store", OWNER, "{ wishes: [req.validatedBody] }", "blocked"),
        ("store", OWNER.replace("customer_id", "unit_price"), "{ items: [req.validatedBody] }", "blocked"),
        ("admin", OWNER.removeprefix("signedIn,"), "{ ...req.validatedBody, id: req.params.id }", "passed"),
    ],
)
def test_a_shipped_workflow_stores_its_input(area, layers, given, expected):
    found, reasons = verdict(layers, WRITE.replace("INPUT", given), area)
    assert found == expected, reasons


@pytest.mark.parametrize(
    "read",
    [
        "refetchEntity('wish', req.filterableFields, req.scope, ['id'])",
        "refetchEntities({ entity: 'wish', idOrFilter: req.filterableFields, scope: req.scope, fields: ['id'] })",
    ],
)
def test_a_refetch_is_a_read(read):
    handler = f"""
        import {{ refetchEntities, refetchEntity }} from '@medusajs/framework/http';
        export const GET = async (req, res) => res.json(await {read});"""
    assert verdict("query, http.applyDefaultFilters({ «status: 'published'¦» })", handler)[0] == "blocked"
