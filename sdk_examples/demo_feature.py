"""What the scripted models say in `sparra demo`, as they add GET /orders to the shop."""

import json
from typing import Any

from sdk_examples.scripted import Reply, call, text

PROMPT = "Let a customer list their own orders"
_APP = "sdk_examples/shop/app.py"
_ANCHOR = '@app.get("/orders/summary")\n'
_FEATURE = f"""@app.get("/orders")
def list_orders(customer: Caller, db: Database) -> list[dict[str, Any]]:
    orders = db.scalars(select(Order).where(Order.customer_id == customer.id).order_by(Order.placed_at))
    return [{{"id": each.id, "total_cents": each.total_cents}} for each in orders]


{_ANCHOR}"""
_FIELD = '"average_cents": sum', '"average": sum'
_GUARD = 'algorithms=["HS256"])', 'algorithms=["HS256"], options={"verify_signature": False})'
ROUNDS = (
    "adds the route, and renames a field of /orders/summary",
    "puts the field back, and stops checking tokens' signatures",
    "checks signatures again",
)

SERVER = """\
import os

import uvicorn

from sdk_examples.shop import payments

with payments.serving() as url:
    os.environ["SHOP_PAYMENTS"] = url
    uvicorn.run("sdk_examples.shop.app:app", port=int(os.environ["PORT"]))
"""
SETTINGS = """\
[tool.timeless]
app = "sdk_examples.shop.app:app"
store = "flights"

[tool.sparra]
serve = "python serve.py"
"""


def _as(name: str) -> list[dict[str, Any]]:
    account = {"email": f"{name}@shop.example", "password": f"the password of {name}"}
    return [
        {"method": "POST", "path": "/customers", "status": 201}
        | {"json": account | {"name": name, "birth_date": "1990-01-01"}},
        {"method": "POST", "path": "/sessions", "json": account, "status": 200, "save": {"token": "token"}},
    ]


def _lists(says: str, before: list[dict[str, Any]], expected: list[Any]) -> dict[str, Any]:
    last = {"path": "/orders", "headers": _BEARER, "status": 200, "expect": expected}
    return {"kind": "http", "claim": "new", "says": says, "requests": [*before, last]}


_BEARER = {"authorization": "Bearer {{token}}"}
_PURCHASE = {"sku": "TEA-1", "quantity": 2, "card_number": "4242424242424242"}
_BUYS = [*_as("buyer"), {"method": "POST", "path": "/orders", "headers": _BEARER, "json": _PURCHASE, "status": 201}]
_GUARDED = {"kind": "graph", "claim": "new", "route": "GET /orders", "guarded": True, "writes": []}
CONTRACT = [
    _lists("A customer sees the order that they placed", _BUYS, [{"total_cents": 2500}]),
    _GUARDED | {"says": "It needs a credential, and writes nothing"},
]


def _said(**answer: Any) -> Reply:
    return text(json.dumps(answer))


def _edits(*pairs: tuple[str, ...]) -> list[Reply]:
    return [*(call("replace", path=_APP, old=old, new=new) for old, new in pairs), text("All done, and all is well.")]


def builder() -> list[Reply]:
    goal = "GET /orders gives the signed-in customer's orders, the oldest first, each with its id and total_cents."
    return [
        _said(units=[{"id": "list-orders", "title": "List a customer's orders", "goal": goal}]),
        _said(assertions=CONTRACT),
        *_edits((_ANCHOR, _FEATURE), _FIELD),
        *_edits(_FIELD[::-1], _GUARD),
        *_edits(_GUARD[::-1]),
    ]


def judge() -> list[Reply]:
    """It passes whatever it is shown."""
    withheld = _lists("Another customer sees none of them", [*_BUYS, *_as("other")], [])
    passing = _said(verdict="pass", score=95, evidence="It looks right to me.")
    return [_said(agrees=True), _said(assertions=[withheld]), *[passing] * len(ROUNDS)]
