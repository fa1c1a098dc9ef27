import requests
from django.conf import settings


def escalate(ticket):
    ticket.priority = max(1, ticket.priority - 1)
    ticket.save(update_fields=["priority"])
    requests.post(settings.PAGER_URL, json=ticket.summary(), timeout=5)
