import hashlib
from dataclasses import dataclass
from typing import Annotated

import jwt
from fastapi import Depends, HTTPException, Security
from fastapi.security import APIKeyHeader, OAuth2PasswordBearer, SecurityScopes
from sqlalchemy import select

from .config import settings
from .models import ApiKey, Tenant
from .uow import Uow

bearer = OAuth2PasswordBearer(tokenUrl="https://id.example/token")
key_header = APIKeyHeader(name="X-API-Key")


@dataclass(frozen=True)
class Principal:
    user_id: str
    tenant_id: int
    scopes: frozenset[str]


async def get_principal(required: SecurityScopes, token: Annotated[str, Depends(bearer)], uow: Uow):
    try:
        claims = jwt.decode(token, settings.jwt_secret, ["HS256"], audience=settings.jwt_audience)
    except jwt.PyJWTError as exc:
        raise HTTPException(401, "Invalid token") from exc
    granted = frozenset(claims.get("scope", "").split())
    for scope in required.scopes:
        if scope not in granted:
            raise HTTPException(403, "Missing scope")
    tenant = await uow.session.get(Tenant, claims["tenant_id"])
    if tenant is None or tenant.suspended:
        raise HTTPException(403, "Tenant unavailable")
    return Principal(user_id=claims["sub"], tenant_id=claims["tenant_id"], scopes=granted)


async def get_api_key(raw: Annotated[str, Security(key_header)], uow: Uow) -> ApiKey:
    digest = hashlib.sha256(raw.encode()).hexdigest()
    stmt = select(ApiKey).where(ApiKey.key_hash == digest, ApiKey.revoked.is_(False))
    key = await uow.session.scalar(stmt)
    if key is None:
        raise HTTPException(401, "Invalid API key")
    return key


Reader = Annotated[Principal, Security(get_principal, scopes=["orders:read"])]
Writer = Annotated[Principal, Security(get_principal, scopes=["orders:write"])]
Admin = Annotated[Principal, Security(get_principal, scopes=["orders:write", "orders:admin"])]
Partner = Annotated[ApiKey, Depends(get_api_key)]
