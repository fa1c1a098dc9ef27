from fastapi import FastAPI
from fastapi.responses import JSONResponse

from . import api
from .keys import KeyMiddleware
from .service import Missing

app = FastAPI()
app.add_middleware(KeyMiddleware)
app.include_router(api.vans)
app.include_router(api.hooks)


@app.exception_handler(Missing)
async def missing(request, error):
    return JSONResponse({"detail": "Not found"}, status_code=404)


@app.get("/health")
async def health():
    return {"ok": True}
