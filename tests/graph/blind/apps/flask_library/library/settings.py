import os


class Config:
    SECRET_KEY = os.environ["LIBRARY_SECRET_KEY"]
    PAYMENT_SECRET = os.environ["LIBRARY_PAYMENT_SECRET"]
    SQLALCHEMY_DATABASE_URI = os.environ.get("LIBRARY_DATABASE_URL", "sqlite://")
    ISBN_SERVICE = "https://isbn.example/books"
    WTF_CSRF_ENABLED = True
    LOAN_DAYS = 21
