from pydantic_settings import BaseSettings


class Settings(BaseSettings):
    database_url: str = "postgresql+asyncpg://localhost/orders"
    jwt_secret: str
    jwt_audience: str = "orders-api"
    internal_token: str
    carrier_url: str = "https://carrier.example/v1"


settings = Settings()
