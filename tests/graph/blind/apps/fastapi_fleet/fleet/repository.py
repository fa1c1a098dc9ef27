from sqlalchemy import select

from .models import Van


class TenantRepository:
    model: type

    def __init__(self, db, tenant_id):
        self.db = db
        self.tenant_id = tenant_id

    def scoped(self):
        return select(self.model).where(self.model.tenant_id == self.tenant_id)

    async def all(self):
        return list(await self.db.scalars(self.scoped()))

    async def get(self, pk):
        return await self.db.scalar(self.scoped().where(self.model.id == pk))

    async def add(self, **values):
        self.db.add(self.model(tenant_id=self.tenant_id, **values))
        await self.db.commit()


class Vans(TenantRepository):
    model = Van
