from django.contrib.auth.decorators import login_required, permission_required
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from visits import api, views

router = SimpleRouter()
router.register("reminders", api.Reminders, basename="reminder")

office = [
    path("purge/", permission_required(["visits.delete_visit", "visits.purge"])(views.purge)),
    path("export/", views.in_group("records")(views.export)),
]
urlpatterns = [
    path("agenda/", login_required(views.agenda)),
    path("visits/<int:pk>/cancel/", login_required(views.cancel)),
    path("visits/<int:pk>/notes/", login_required(views.Notes.as_view())),
    path("office/", include(office)),
    path("api/", include(router.urls)),
]
