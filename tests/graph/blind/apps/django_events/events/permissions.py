from rest_framework.permissions import SAFE_METHODS, BasePermission


class IsOrganizerOrReadOnly(BasePermission):
    def has_object_permission(self, request, view, obj):
        if request.method in SAFE_METHODS:
            return True
        return obj.organizer == request.user


class IsOrganizer(BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.organizer_id == request.user.id
