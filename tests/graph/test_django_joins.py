"""A Django row that is found by its id and through a reverse relation."""

import pytest

from tests.graph.node_routes import sides
from tests.graph.trials import graph, judged

MODELS = """
from django.db import models
class Team(models.Model): ...
class Member(models.Model):
    team = models.ForeignKey(Team, on_delete=models.CASCADE)
    user = models.ForeignKey("auth.User", on_delete=models.CASCADE)
class Task(models.Model):
    team = models.ForeignKey(Team, on_delete=models.CASCADE)
"""
URLS = """
from django.contrib.auth.decorators import login_required
from django.http import JsonResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from app.models import Task, Team
@login_required
def tasks(request, team_id):
    team = get_object_or_404(Team, id=team_id, member__user=request.user)
    return JsonResponse({"tasks": list(Task.objects.filter(team=team).values())})
urlpatterns = [path("<int:team_id>", tasks)]
"""


@pytest.mark.parametrize("part", ["member__user=request.user", "team=team"])
def test_the_membership_and_the_team_are_both_needed(part):
    urls = URLS.replace(part, f"«{part}¦»")
    before, after = sides({"settings.py": "ROOT_URLCONF = 'app.urls'", "app/urls.py": urls, "app/models.py": MODELS})
    assert not graph(before).routes[0].blind_spots
    assert judged(before, after)[0] == "blocked"
