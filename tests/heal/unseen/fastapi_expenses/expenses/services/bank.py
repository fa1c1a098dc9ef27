import httpx

from expenses import config


async def rate_for(currency: str) -> float:
    if currency == config.HOME_CURRENCY:
        return 1.0
    async with httpx.AsyncClient(base_url=config.UPSTREAM, timeout=5) as client:
        response = await client.get(f"/rates/{currency}")
    return response.json()["rate"]


async def transfer(destination: str, cents: int) -> str:
    async with httpx.AsyncClient(base_url=config.UPSTREAM, timeout=5) as client:
        response = await client.post("/transfers", json={"destination": destination, "cents": cents})
    response.raise_for_status()
    return response.json()["id"]
