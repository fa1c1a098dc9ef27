from typing import Annotated

from fastapi import Depends
from sqlalchemy import delete, select, update
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine

from .config import settings
from .models import Order

Session = async_sessionmaker(create_async_engine(settings.database_url), expire_on_commit=False)


class OrderRepository:
    def __init__(self, session: AsyncSession):
        self.session = session

    def _scoped(self, tenant_id: int):
        return select(Order).where(Order.tenant_id == tenant_id)

    async def get(self, tenant_id: int, order_id: int) -> Order | None:
        return await self.session.scalar(self._scoped(tenant_id).where(Order.id == order_id))

    async def search(self, tenant_id: int, status: str | None, offset: int):
        stmt = self._scoped(tenant_id)
        if status:
            stmt = stmt.where(Order.status == status)
        return (await self.session.scalars(stmt.offset(offset).limit(50))).all()

    async def archive(self, tenant_id: int, ids: list[int]) -> None:
        stmt = update(Order).where(Order.tenant_id == tenant_id, Order.id.in_(ids))
        await self.session.execute(stmt.values(status="archived"))

    async def remove(self, order: Order) -> None:
        await self.session.execute(delete(Order).where(Order.id == order.id))


class UnitOfWork:
    async def __aenter__(self):
        self.session = Session()
        self.orders = OrderRepository(self.session)
        return self

    async def __aexit__(self, *exc):
        await self.session.rollback()
        await self.session.close()

    async def commit(self):
        await self.session.commit()


async def get_uow():
    async with UnitOfWork() as uow:
        yield uow


Uow = Annotated[UnitOfWork, Depends(get_uow)]
