from fastapi import APIRouter, Depends, FastAPI

from .deps import admins_only
from .routers import accounts, admin, appointments, hooks, records

api = APIRouter(prefix="/api/v1")
api.include_router(accounts.router)
api.include_router(appointments.router)
api.include_router(records.router)
api.include_router(admin.router, prefix="/admin", dependencies=[Depends(admins_only)])

app = FastAPI(title="Clinic")
app.include_router(api)
app.include_router(hooks.router)


@app.get("/healthz")
def health():
    return {"ok": True}
