from django.shortcuts import get_object_or_404
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.permissions import IsAdminUser, IsAuthenticated
from rest_framework.response import Response

from .models import Event, Ticket, Venue
from .permissions import IsOrganizer, IsOrganizerOrReadOnly
from .serializers import EventSerializer, TicketSerializer, VenueSerializer


class EventViewSet(viewsets.ModelViewSet):
    serializer_class = EventSerializer
    permission_classes = (IsAuthenticated, IsOrganizerOrReadOnly)

    def get_queryset(self):
        return Event.objects.visible_to(self.request.user)

    def perform_create(self, serializer):
        serializer.save(organizer=self.request.user)

    @action(detail=True, methods=["post"])
    def unpublish(self, request, pk=None):
        event = self.get_object()
        event.published = False
        event.save(update_fields=["published"])
        return Response(status=status.HTTP_204_NO_CONTENT)

    @action(detail=True, permission_classes=[IsAuthenticated, IsOrganizer])
    def attendees(self, request, pk=None):
        event = self.get_object()
        return Response(TicketSerializer(event.tickets.all(), many=True).data)

    @action(detail=True, methods=["post"], permission_classes=[IsAuthenticated])
    def book(self, request, pk=None):
        ticket, _ = Ticket.objects.get_or_create(event=self.get_object(), holder=request.user)
        return Response(TicketSerializer(ticket).data, status=status.HTTP_201_CREATED)


class TicketViewSet(viewsets.ReadOnlyModelViewSet):
    serializer_class = TicketSerializer

    def get_queryset(self):
        return Ticket.objects.for_user(self.request.user)

    @action(detail=True, methods=["post"])
    def cancel(self, request, pk=None):
        ticket = self.get_object()
        ticket.status = "cancelled"
        ticket.save()
        return Response({"status": ticket.status})

    @action(detail=True, methods=["post"])
    def check_in(self, request, pk=None):
        ticket = get_object_or_404(Ticket, pk=pk)
        if ticket.event.organizer != request.user:
            raise PermissionDenied("Only the organizer can check people in")
        ticket.status = "used"
        ticket.save()
        return Response({"status": ticket.status})


class VenueViewSet(viewsets.ModelViewSet):
    queryset = Venue.objects.all()
    serializer_class = VenueSerializer

    def get_permissions(self):
        if self.action in ("list", "retrieve"):
            return [IsAuthenticated()]
        return [IsAdminUser()]
