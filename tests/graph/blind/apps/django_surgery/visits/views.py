from django.contrib.auth.decorators import user_passes_test
from django.contrib.auth.mixins import UserPassesTestMixin
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST
from django.views.generic import UpdateView

from .models import Visit


def in_group(*names):
    return user_passes_test(lambda user: user.groups.filter(name__in=names).exists())


def agenda(request):
    return JsonResponse({"visits": list(Visit.objects.visible_to(request.user).values("id", "starts"))})


@require_POST
def cancel(request, pk):
    get_object_or_404(request.user.visits, pk=pk).delete()
    return JsonResponse({})


@require_POST
def purge(request):
    Visit.objects.filter(starts__lt=request.POST["before"]).delete()
    return JsonResponse({})


def export(request):
    return JsonResponse({"visits": list(Visit.objects.values())})


class Notes(UserPassesTestMixin, UpdateView):
    model = Visit
    fields = ("notes",)
    success_url = "/agenda/"

    def test_func(self):
        return self.get_object().doctor == self.request.user
