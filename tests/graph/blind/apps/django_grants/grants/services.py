import requests
from django.conf import settings
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count

from .models import Award, Proposal


def submit_proposal(proposal, *, actor):
    if proposal.applicant_id != actor.pk:
        raise PermissionDenied("Only the applicant can submit")
    proposal.status = "submitted"
    proposal.save(update_fields=["status"])


@transaction.atomic
def grant_award(proposal):
    proposal.status = "awarded"
    proposal.save(update_fields=["status"])
    return Award.objects.create(proposal=proposal)


def pay_out(award):
    transfer = {"reference": award.pk, "iban": award.iban, "amount": award.proposal.amount}
    response = requests.post(f"{settings.BANK_URL}/transfers", json=transfer, timeout=15)
    response.raise_for_status()
    award.status = "sent"
    award.save(update_fields=["status"])


def dashboard_for(user):
    def compute():
        mine = Proposal.objects.filter(applicant=user)
        return list(mine.values("title", "status").annotate(reviews=Count("review")))

    return cache.get_or_set(f"dashboard:{user.pk}", compute, 30)
