from pydantic_settings import BaseSettings


class Settings(BaseSettings):
    database_url: str = "sqlite:///rentals.db"
    jwt_secret: str
    psp_webhook_secret: str
    psp_url: str = "https://psp.example.com"
    token_minutes: int = 30


settings = Settings()
