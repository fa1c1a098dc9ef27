from django.urls import include, path
from events import api, views
from rest_framework.routers import SimpleRouter

router = SimpleRouter()
router.register("events", api.EventViewSet, basename="event")
router.register("tickets", api.TicketViewSet, basename="ticket")
router.register("venues", api.VenueViewSet, basename="venue")

urlpatterns = [
    path("api/", include(router.urls)),
    path("", views.EventList.as_view()),
    path("events/<int:pk>/edit/", views.EventUpdate.as_view()),
    path("events/<int:pk>/delete/", views.EventDelete.as_view()),
    path("tickets/<int:pk>/", views.TicketDetail.as_view()),
    path("venues/new/", views.VenueCreate.as_view()),
]
