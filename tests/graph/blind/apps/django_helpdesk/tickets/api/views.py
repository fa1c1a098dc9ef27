from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.permissions import IsAdminUser, IsAuthenticated
from rest_framework.response import Response

from ..models import Comment, Mailbox, Ticket
from .permissions import WroteComment
from .serializers import CommentSerializer, MailboxSerializer, TicketSerializer


class TicketViewSet(viewsets.ReadOnlyModelViewSet):
    serializer_class = TicketSerializer

    def get_queryset(self):
        tickets = Ticket.objects.order_by("-opened_at")
        if self.request.user.is_staff:
            return tickets
        return tickets.filter(requester=self.request.user)

    @action(detail=True, methods=["post"])
    def reopen(self, request, pk=None):
        ticket = self.get_object()
        ticket.closed = False
        ticket.save(update_fields=["closed"])
        return Response(self.get_serializer(ticket).data)


class CommentViewSet(mixins.DestroyModelMixin, viewsets.GenericViewSet):
    queryset = Comment.objects.all()
    serializer_class = CommentSerializer
    permission_classes = [IsAuthenticated, WroteComment]


class MailboxViewSet(mixins.ListModelMixin, mixins.CreateModelMixin, viewsets.GenericViewSet):
    queryset = Mailbox.objects.all()
    serializer_class = MailboxSerializer
    permission_classes = [IsAdminUser]
