from .repository import Vans


class Missing(Exception):
    pass


class Fleet:
    def __init__(self, vans: Vans):
        self.vans = vans

    async def find(self, pk):
        if (van := await self.vans.get(pk)) is None:
            raise Missing
        return van

    async def retire(self, pk):
        van = await self.find(pk)
        await self.vans.db.delete(van)
        await self.vans.db.commit()
