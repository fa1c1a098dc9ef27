import secrets

import httpx
from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.middleware.base import BaseHTTPMiddleware

from . import orders
from .auth import Partner, Reader
from .config import settings
from .models import Order, Tenant
from .schemas import TenantOut
from .uow import Uow

api = APIRouter()
internal = APIRouter(prefix="/internal")


class InternalOnly(BaseHTTPMiddleware):
    async def dispatch(self, request: Request, call_next):
        if request.url.path.startswith("/internal"):
            given = request.headers.get("X-Internal-Token", "")
            if not secrets.compare_digest(given, settings.internal_token):
                return JSONResponse({"detail": "Forbidden"}, status_code=403)
        return await call_next(request)


@api.get("/tenant", response_model=TenantOut)
async def my_tenant(who: Reader, uow: Uow):
    return await uow.session.get(Tenant, who.tenant_id)


@api.post("/partner/orders/{order_id}/ship")
async def ship(order_id: int, key: Partner, uow: Uow):
    order = await uow.session.get(Order, order_id)
    if order is None or order.tenant_id != key.tenant_id:
        raise HTTPException(404)
    order.status = "shipped"
    await uow.commit()
    async with httpx.AsyncClient(timeout=5) as client:
        await client.post(f"{settings.carrier_url}/pickups", json={"ref": order.reference})
    return {"status": order.status}


@internal.post("/tenants/{tenant_id}/suspend", status_code=204)
async def suspend(tenant_id: int, uow: Uow):
    tenant = await uow.session.get_one(Tenant, tenant_id)
    tenant.suspended = True
    await uow.commit()


def create_app() -> FastAPI:
    application = FastAPI()
    application.add_middleware(InternalOnly)
    application.include_router(orders.router, prefix="/v1")
    application.include_router(api, prefix="/v1")
    application.include_router(internal)
    return application


app = create_app()
