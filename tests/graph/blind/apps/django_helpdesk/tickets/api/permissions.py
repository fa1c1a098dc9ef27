from rest_framework.permissions import BasePermission


class WroteComment(BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.author_id == request.user.pk
