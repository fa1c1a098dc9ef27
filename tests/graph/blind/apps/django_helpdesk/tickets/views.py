from django.contrib.auth.decorators import login_required
from django.contrib.auth.mixins import LoginRequiredMixin
from django.http import HttpResponse, HttpResponseForbidden, JsonResponse
from django.shortcuts import get_object_or_404
from django.views import View
from django.views.decorators.http import require_GET, require_POST

from . import services
from .access import SupervisorMixin, agent_required, assert_can_view
from .models import Comment, Rating, Ticket


class TicketListView(LoginRequiredMixin, View):
    def get(self, request):
        tickets = Ticket.objects.filter(requester=request.user).order_by("opened_at")
        return JsonResponse({"tickets": [ticket.summary() for ticket in tickets]})

    def post(self, request):
        ticket = Ticket.objects.create(
            requester=request.user, subject=request.POST["subject"], body=request.POST["body"]
        )
        return JsonResponse(ticket.summary(), status=201)


class TicketPurgeView(SupervisorMixin, View):
    def post(self, request, pk):
        get_object_or_404(Ticket, pk=pk).delete()
        return HttpResponse(status=204)


@login_required
def ticket_detail(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk)
    assert_can_view(request.user, ticket)
    return JsonResponse({**ticket.summary(), "body": ticket.body})


@login_required
@require_POST
def add_comment(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk)
    assert_can_view(request.user, ticket)
    comment = Comment.objects.create(ticket=ticket, author=request.user, text=request.POST["text"])
    return JsonResponse({"id": comment.pk}, status=201)


@login_required
@require_POST
def close_ticket(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk)
    if ticket.requester != request.user:
        return HttpResponseForbidden()
    ticket.closed = True
    ticket.save()
    return JsonResponse(ticket.summary())


@login_required
@require_POST
def rate_ticket(request, pk):
    ticket = get_object_or_404(Ticket, pk=pk, requester=request.user)
    Rating.objects.update_or_create(ticket=ticket, rater=request.user, defaults={"stars": request.POST["stars"]})
    return HttpResponse(status=204)


@agent_required
@require_POST
def escalate_ticket(request, pk):
    services.escalate(get_object_or_404(Ticket, pk=pk))
    return HttpResponse(status=204)


@require_GET
def open_queue(request):
    return JsonResponse({"tickets": [ticket.summary() for ticket in Ticket.objects.filter(closed=False)]})
