import uuid

from fastapi import APIRouter, Depends

from expenses.db import Session
from expenses.schemas import ClaimIn, ClaimOut
from expenses.security import CurrentUser, require_role
from expenses.services import claims

router = APIRouter(prefix="/claims")


@router.get("", response_model=list[ClaimOut])
async def list_claims(session: Session, user: CurrentUser):
    return await claims.list_for(session, user)


@router.post("", response_model=ClaimOut, status_code=201)
async def submit_claim(body: ClaimIn, session: Session, user: CurrentUser):
    return await claims.submit(session, user, body)


@router.post("/{claim_id}/pay", response_model=ClaimOut, dependencies=[Depends(require_role("finance"))])
async def pay_claim(claim_id: uuid.UUID, session: Session):
    return await claims.pay(session, claim_id)
