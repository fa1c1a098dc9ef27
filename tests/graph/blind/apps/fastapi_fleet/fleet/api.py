import hmac
import os
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request
from sqlalchemy import update

from .keys import Needs
from .models import Session, Van
from .repository import Vans
from .service import Fleet

vans = APIRouter(prefix="/vans")
hooks = APIRouter(prefix="/hooks")


async def get_fleet(request: Request):
    async with Session() as db:
        yield Fleet(Vans(db, request.state.key.tenant_id))


FleetDep = Annotated[Fleet, Depends(get_fleet)]


@vans.get("")
async def list_vans(fleet: FleetDep):
    return [van.plate for van in await fleet.vans.all()]


@vans.get("/{pk}")
async def read_van(pk: int, fleet: FleetDep):
    return {"plate": (await fleet.find(pk)).plate}


@vans.post("", dependencies=[Depends(Needs("write"))])
async def add_van(plate: str, fleet: FleetDep):
    await fleet.vans.add(plate=plate)


@vans.delete("/{pk}", dependencies=[Depends(Needs("write", "retire"))])
async def retire_van(pk: int, fleet: FleetDep):
    await fleet.retire(pk)


@hooks.post("/odometer")
async def odometer(request: Request):
    expected = hmac.new(os.environ["HOOK_SECRET"].encode(), await request.body(), "sha256").hexdigest()
    if not hmac.compare_digest(expected, request.headers.get("x-signature", "")):
        raise HTTPException(400)
    event = await request.json()
    async with Session.begin() as db:
        await db.execute(update(Van).where(Van.id == event["van"]).values(mileage=event["km"]))
