from functools import wraps

from django.contrib.auth.mixins import LoginRequiredMixin, UserPassesTestMixin
from django.core.exceptions import PermissionDenied

from .models import Role

CAPABILITIES = {
    "manage_calls": {Role.OFFICER, Role.DIRECTOR},
    "assign_reviews": {Role.OFFICER, Role.DIRECTOR},
    "export": {Role.OFFICER, Role.DIRECTOR},
    "decide": {Role.DIRECTOR},
    "pay": {Role.DIRECTOR},
}


def has_capability(user, capability):
    return user.is_authenticated and user.role in CAPABILITIES[capability]


def capability_required(capability):
    def decorator(view):
        @wraps(view)
        def wrapper(request, *args, **kwargs):
            if not has_capability(request.user, capability):
                raise PermissionDenied
            return view(request, *args, **kwargs)

        return wrapper

    return decorator


class CapabilityMixin(LoginRequiredMixin, UserPassesTestMixin):
    capability = None

    def test_func(self):
        return has_capability(self.request.user, self.capability)


def assert_grantee(user, award):
    if award.proposal.applicant_id != user.pk:
        raise PermissionDenied
