import hashlib

from fastapi import HTTPException, Request
from sqlalchemy import select
from starlette.datastructures import Headers
from starlette.responses import JSONResponse

from .models import ApiKey, Session

OPEN = ("/health", "/hooks/")


class KeyMiddleware:
    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http" or scope["path"].startswith(OPEN):
            await self.app(scope, receive, send)
            return
        digest = hashlib.sha256(Headers(scope=scope).get("x-api-key", "").encode()).hexdigest()
        async with Session() as db:
            key = await db.scalar(select(ApiKey).where(ApiKey.digest == digest))
        if key is None or key.revoked:
            await JSONResponse({"detail": "Bad key"}, status_code=401)(scope, receive, send)
            return
        scope.setdefault("state", {})["key"] = key
        await self.app(scope, receive, send)


class Needs:
    def __init__(self, *scopes):
        self.scopes = set(scopes)

    def __call__(self, request: Request):
        if not self.scopes.issubset(request.state.key.scopes.split()):
            raise HTTPException(403)
