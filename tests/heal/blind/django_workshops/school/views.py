import json
from datetime import datetime

import requests
from django.conf import settings
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_GET, require_POST

from school.models import Enrolment, Offer, Refund, Room, Workshop


def refuse(status, reason):
    return JsonResponse({"error": reason}, status=status)


@csrf_exempt
@require_POST
def sign_in(request):
    form = json.loads(request.body)
    user = authenticate(request, username=form["username"], password=form["password"])
    if user is None:
        return refuse(401, "wrong credentials")
    login(request, user)
    return JsonResponse({"id": user.pk})


@require_GET
@login_required
def me(request):
    booked = Enrolment.objects.filter(student=request.user, status="booked").count()
    level = request.user.profile.level
    return JsonResponse({"id": request.user.pk, "level": level, "booked": booked})


@require_GET
def rooms(request):
    listed = [{"id": room.pk, "label": room.label, "floor": room.floor} for room in Room.objects.order_by("pk")]
    return JsonResponse({"rooms": listed})


@require_GET
def show_workshop(request, workshop_id):
    workshop = get_object_or_404(Workshop, pk=workshop_id)
    room = Room.objects.get(pk=workshop.pk)
    return JsonResponse({"title": workshop.title, "room": room.label, "floor": room.floor})


@require_POST
@login_required
def enrol(request, workshop_id):
    workshop = get_object_or_404(Workshop, pk=workshop_id)
    price = workshop.price_cents
    slug = json.loads(request.body).get("offer")
    if slug:
        offer = get_object_or_404(Offer, slug=slug)
        price -= offer.percent
    enrolment = Enrolment.objects.create(workshop=workshop, student=request.user, price_cents=price)
    return JsonResponse({"status": enrolment.status, "price_cents": price})


@require_POST
@login_required
def reschedule(request, workshop_id):
    workshop = get_object_or_404(Workshop, pk=workshop_id)
    if workshop.teacher_id != request.user.pk:
        return refuse(403, "not your workshop")
    start = datetime.fromisoformat(json.loads(request.body)["starts_at"])
    if start < timezone.now():
        return refuse(400, "that time has passed")
    workshop.starts_at = start
    workshop.save(update_fields=["starts_at"])
    return JsonResponse({"workshop": workshop.pk, "starts_at": start.isoformat()})


@require_POST
@login_required
def cancel(request, enrolment_id):
    enrolment = get_object_or_404(Enrolment, pk=enrolment_id, student=request.user)
    if enrolment.status != "booked":
        return refuse(409, "not booked")
    with transaction.atomic():
        enrolment.status = "cancelled"
        enrolment.save(update_fields=["status"])
        waiting = list(Enrolment.objects.filter(workshop_id=enrolment.workshop_id, status="waiting").order_by("pk"))
        successor = waiting[0]
        successor.status = "booked"
        successor.save(update_fields=["status"])
        Refund.objects.create(enrolment=enrolment, cents=enrolment.price_cents)
    return JsonResponse({"refund_cents": enrolment.price_cents})


@require_GET
@login_required
def certificate(request, enrolment_id):
    """The badge service answers 404 until the teacher has graded the work."""
    enrolment = get_object_or_404(Enrolment, pk=enrolment_id)
    if enrolment.student_id != request.user.pk:
        return refuse(403, "not your enrolment")
    url = f"{settings.UPSTREAM}/badges/{enrolment.pk}"
    reply = requests.get(url, headers={"x-api-key": settings.BADGES_TOKEN}, timeout=5)
    reply.raise_for_status()
    return JsonResponse({"enrolment": enrolment.pk, "grade": reply.json()["grade"]})
