import hashlib
import hmac
import json

from django.conf import settings
from django.contrib.auth import get_user_model
from django.http import HttpResponse, HttpResponseForbidden
from django.shortcuts import get_object_or_404
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from .models import Ticket


@csrf_exempt
@require_POST
def inbound_mail(request):
    expected = hmac.new(settings.MAIL_HOOK_SECRET.encode(), request.body, hashlib.sha256).hexdigest()
    if not hmac.compare_digest(expected, request.headers.get("X-Mail-Signature", "")):
        return HttpResponseForbidden()
    mail = json.loads(request.body)
    sender = get_object_or_404(get_user_model(), email=mail["from"])
    Ticket.objects.create(requester=sender, subject=mail["subject"], body=mail["text"])
    return HttpResponse(status=204)
