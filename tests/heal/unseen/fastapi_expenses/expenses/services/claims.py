import uuid

from sqlalchemy import select

from expenses.errors import ConflictError, NotFoundError
from expenses.models import Claim, PayoutAccount, Project, User
from expenses.schemas import ClaimIn
from expenses.services import bank


async def list_for(session, user: User):
    query = select(Claim).where(Claim.owner_id == user.id).order_by(Claim.created_at)
    return (await session.scalars(query)).all()


async def submit(session, user: User, data: ClaimIn) -> Claim:
    if await session.get(Project, data.project_id) is None:
        raise NotFoundError("No such project")
    rate = await bank.rate_for(data.currency)
    claim = Claim(owner_id=user.id, home_cents=round(data.amount_cents * rate), **data.model_dump())
    session.add(claim)
    await session.commit()
    return claim


async def pay(session, claim_id: uuid.UUID) -> Claim:
    claim = await session.get(Claim, claim_id)
    if claim is None:
        raise NotFoundError("No such claim")
    if claim.status != "submitted":
        raise ConflictError("Already paid")
    result = await session.execute(select(PayoutAccount).where(PayoutAccount.user_id == claim.owner_id))
    account = result.scalar_one()
    claim.transfer_ref = await bank.transfer(account.provider_ref, claim.home_cents)
    claim.status = "paid"
    await session.commit()
    return claim
