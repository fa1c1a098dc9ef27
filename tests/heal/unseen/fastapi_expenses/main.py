from expenses.errors import DomainError
from expenses.routers import auth, claims, projects
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

import timeless

api = FastAPI(title="Expenses")
api.include_router(auth.router)
api.include_router(projects.router)
api.include_router(claims.router)


@api.exception_handler(DomainError)
async def domain_error(request: Request, error: DomainError):
    return JSONResponse({"detail": str(error)}, status_code=error.status)


app = timeless.record(api)
