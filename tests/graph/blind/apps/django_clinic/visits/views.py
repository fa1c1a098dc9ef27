from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_required
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from visits.models import Doctor, Visit


@require_POST
def sign_in(request):
    user = authenticate(request, username=request.POST["email"], password=request.POST["password"])
    if user is None:
        return JsonResponse({"error": "wrong"}, status=401)
    login(request, user)
    return JsonResponse({"ok": True})


@require_GET
@login_required
def visits(request):
    rows = list(Visit.objects.filter(patient=request.user).values("id", "reason"))
    return JsonResponse({"visits": rows})


@require_POST
@login_required
def cancel(request, pk):
    visit = get_object_or_404(Visit, pk=pk, patient=request.user)
    visit.delete()
    return JsonResponse({"ok": True})


@require_GET
def doctor(request, pk):
    found = get_object_or_404(Doctor, pk=pk)
    return JsonResponse({"id": found.id, "name": found.name})


@require_GET
@staff_member_required
def report(request):
    return JsonResponse({"reasons": list(Visit.objects.values_list("reason", flat=True))})
