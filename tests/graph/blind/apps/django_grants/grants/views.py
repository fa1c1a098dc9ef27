import csv
import hmac
import json

from django.conf import settings
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.http import HttpResponse, HttpResponseForbidden, JsonResponse
from django.shortcuts import get_object_or_404
from django.views import View
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from . import services
from .access import CapabilityMixin, assert_grantee, capability_required
from .models import Award, Proposal, Review


@require_POST
def sign_in(request):
    user = authenticate(request, username=request.POST.get("username"), password=request.POST.get("password"))
    if user is None:
        return JsonResponse({"error": "wrong username or password"}, status=401)
    login(request, user)
    return JsonResponse({"id": user.pk})


@login_required
def dashboard(request):
    return JsonResponse({"proposals": services.dashboard_for(request.user)})


@require_GET
def export_proposals(request):
    response = HttpResponse(content_type="text/csv")
    rows = Proposal.objects.values_list("title", "applicant__email", "amount", "status")
    csv.writer(response).writerows(rows)
    return response


@require_POST
@capability_required("pay")
def pay_award(request, pk):
    award = get_object_or_404(Award, pk=pk)
    services.pay_out(award)
    return JsonResponse({"status": award.status})


class BankDetailsView(LoginRequiredMixin, View):
    def get(self, request, pk):
        award = get_object_or_404(Award, pk=pk, proposal__applicant=request.user)
        return JsonResponse({"iban": award.iban})

    def post(self, request, pk):
        award = get_object_or_404(Award, pk=pk)
        assert_grantee(request.user, award)
        award.iban = request.POST["iban"]
        award.save(update_fields=["iban"])
        return HttpResponse(status=204)


class AssignReviewerView(CapabilityMixin, View):
    capability = "assign_reviews"

    def post(self, request, pk):
        proposal = get_object_or_404(Proposal, pk=pk)
        review = Review.objects.create(proposal=proposal, reviewer_id=request.POST["reviewer"])
        return JsonResponse({"id": review.pk}, status=201)


def sent_by_bank(request):
    digest = hmac.new(settings.BANK_WEBHOOK_SECRET.encode(), request.body, "sha256")
    return hmac.compare_digest(digest.hexdigest(), request.headers.get("X-Signature", ""))


@csrf_exempt
@require_POST
def bank_event(request):
    if not sent_by_bank(request):
        return HttpResponseForbidden()
    event = json.loads(request.body)
    Award.objects.filter(pk=event["reference"]).update(status="settled")
    return HttpResponse(status=204)
