import httpx

from .. import config
from ..models import Prescription


def transmit(prescription: Prescription) -> None:
    payload = {"patient": prescription.patient_id, "drug": prescription.drug}
    with httpx.Client(base_url=config.PHARMACY_URL, timeout=5) as client:
        client.post("/orders", json=payload).raise_for_status()
