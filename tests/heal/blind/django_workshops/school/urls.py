from django.urls import path

from school import views

urlpatterns = [
    path("login", views.sign_in),
    path("me", views.me),
    path("rooms", views.rooms),
    path("workshops/<int:workshop_id>", views.show_workshop),
    path("workshops/<int:workshop_id>/enrol", views.enrol),
    path("workshops/<int:workshop_id>/reschedule", views.reschedule),
    path("enrolments/<int:enrolment_id>/cancel", views.cancel),
    path("enrolments/<int:enrolment_id>/certificate", views.certificate),
]
