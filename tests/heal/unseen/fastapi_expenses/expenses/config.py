import os

SECRET_KEY = os.environ["SECRET_KEY"]
UPSTREAM = os.environ.get("UPSTREAM", "http://127.0.0.1:9")
DATABASE_URL = "sqlite+aiosqlite:///expenses.db"
HOME_CURRENCY = "EUR"
