import os

DATABASE_URL = os.environ.get("CLINIC_DATABASE_URL", "sqlite://")
JWT_SECRET = os.environ["CLINIC_JWT_SECRET"]
LAB_WEBHOOK_SECRET = os.environ["CLINIC_LAB_WEBHOOK_SECRET"]
PHARMACY_URL = os.environ.get("CLINIC_PHARMACY_URL", "https://pharmacy.example")
TOKEN_MINUTES = 30
