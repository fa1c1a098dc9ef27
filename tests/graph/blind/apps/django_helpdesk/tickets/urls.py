from django.urls import path

from . import views
from .access import agent_required

urlpatterns = [
    path("", views.TicketListView.as_view()),
    path("queue/", agent_required(views.open_queue)),
    path("<int:pk>/", views.ticket_detail),
    path("<int:pk>/comments/", views.add_comment),
    path("<int:pk>/close/", views.close_ticket),
    path("<int:pk>/rate/", views.rate_ticket),
    path("<int:pk>/escalate/", views.escalate_ticket),
    path("<int:pk>/purge/", views.TicketPurgeView.as_view()),
]
