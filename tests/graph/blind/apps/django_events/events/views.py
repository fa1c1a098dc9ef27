from django.contrib.auth.mixins import (
    LoginRequiredMixin,
    PermissionRequiredMixin,
    UserPassesTestMixin,
)
from django.views import generic

from .models import Event, Ticket, Venue


class EventList(generic.ListView):
    paginate_by = 20

    def get_queryset(self):
        return Event.objects.published().order_by("id")


class EventUpdate(LoginRequiredMixin, UserPassesTestMixin, generic.UpdateView):
    model = Event
    fields = ("title", "published")
    success_url = "/"

    def test_func(self):
        return self.get_object().organizer == self.request.user


class EventDelete(LoginRequiredMixin, generic.DeleteView):
    model = Event
    success_url = "/"

    def get_queryset(self):
        return super().get_queryset().filter(organizer=self.request.user)


class TicketDetail(LoginRequiredMixin, generic.DetailView):
    model = Ticket

    def get_queryset(self):
        return Ticket.objects.for_user(self.request.user)


class VenueCreate(PermissionRequiredMixin, generic.CreateView):
    model = Venue
    fields = ("name",)
    permission_required = "events.add_venue"
    success_url = "/"
