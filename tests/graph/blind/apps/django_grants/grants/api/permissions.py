from rest_framework.permissions import SAFE_METHODS, BasePermission

from ..access import has_capability


class CallEditorOrReadOnly(BasePermission):
    def has_permission(self, request, view):
        return request.method in SAFE_METHODS or has_capability(request.user, "manage_calls")


class CanDecide(BasePermission):
    def has_permission(self, request, view):
        return has_capability(request.user, "decide")


class ApplicantEditsOnly(BasePermission):
    def has_object_permission(self, request, view, obj):
        if request.method in SAFE_METHODS:
            return True
        return obj.applicant_id == request.user.pk


class IsAssignedReviewer(BasePermission):
    def has_object_permission(self, request, view, obj):
        return obj.reviewer_id == request.user.pk
