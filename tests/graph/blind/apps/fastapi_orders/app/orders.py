from fastapi import APIRouter, HTTPException

from .auth import Admin, Reader, Writer
from .models import Order
from .schemas import OrderIn, OrderOut, OrderPatch
from .uow import Uow

router = APIRouter(prefix="/orders")


async def load_order(uow, tenant_id: int, order_id: int) -> Order:
    order = await uow.orders.get(tenant_id, order_id)
    if order is None:
        raise HTTPException(404, "Order not found")
    return order


@router.get("", response_model=list[OrderOut])
async def list_orders(who: Reader, uow: Uow, status: str | None = None, page: int = 1):
    return await uow.orders.search(who.tenant_id, status, page * 50)


@router.get("/{order_id}", response_model=OrderOut)
async def read_order(order_id: int, who: Reader, uow: Uow):
    return await load_order(uow, who.tenant_id, order_id)


@router.post("", response_model=OrderOut, status_code=201)
async def create_order(body: OrderIn, who: Writer, uow: Uow):
    order = Order(**body.model_dump(), tenant_id=who.tenant_id, created_by=who.user_id)
    uow.session.add(order)
    await uow.commit()
    return order


@router.patch("/{order_id}", response_model=OrderOut)
async def edit_order(order_id: int, body: OrderPatch, who: Writer, uow: Uow):
    order = await load_order(uow, who.tenant_id, order_id)
    if order.created_by != who.user_id and "orders:admin" not in who.scopes:
        raise HTTPException(403, "Not your order")
    for field, value in body.model_dump(exclude_unset=True).items():
        setattr(order, field, value)
    await uow.commit()
    return order


@router.post("/archive", status_code=204)
async def archive_orders(ids: list[int], who: Admin, uow: Uow):
    await uow.orders.archive(who.tenant_id, ids)
    await uow.commit()


@router.delete("/{order_id}", status_code=204)
async def delete_order(order_id: int, who: Admin, uow: Uow):
    doomed = await load_order(uow, who.tenant_id, order_id)
    await uow.orders.remove(doomed)
    await uow.commit()
