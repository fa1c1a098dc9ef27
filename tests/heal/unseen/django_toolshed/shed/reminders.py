import requests
from django.conf import settings


def reschedule(loan):
    body = {"loan": loan.pk, "on": loan.due_on.isoformat()}
    requests.post(f"{settings.UPSTREAM}/reminders", json=body, timeout=5).raise_for_status()
