from rest_framework import permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from .models import Reminder


class IsOwner(permissions.BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.owner_id == request.user.id


class ReminderSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reminder
        fields = ("id", "owner", "text")
        read_only_fields = ("owner",)


class Reminders(viewsets.ModelViewSet):
    serializer_class = ReminderSerializer
    permission_classes = (permissions.IsAuthenticated, IsOwner)

    def get_queryset(self):
        if self.action == "list":
            return Reminder.objects.filter(owner=self.request.user)
        return Reminder.objects.all()

    def perform_create(self, serializer):
        serializer.save(owner=self.request.user)

    @action(detail=True, methods=["post"])
    def clear(self, request, pk=None):
        reminder = self.get_object()
        reminder.text = ""
        reminder.save()
        return Response(status=204)
