from fastapi import Depends, FastAPI, Request
from fastapi.responses import JSONResponse

from .api import accounts, backoffice, bookings, hooks, listings
from .security import needs_grant
from .services import Forbidden

app = FastAPI(title="Rentals")


@app.exception_handler(Forbidden)
def on_forbidden(request: Request, exc: Forbidden):
    return JSONResponse({"detail": str(exc)}, status_code=403)


for module_router in (accounts.router, listings.router, bookings.router):
    app.include_router(module_router, prefix="/v1")
app.include_router(
    backoffice.router,
    prefix="/backoffice",
    dependencies=[Depends(needs_grant("user:read"))],
)
app.include_router(hooks.router)
