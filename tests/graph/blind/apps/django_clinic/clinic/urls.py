from django.urls import path
from visits import views

urlpatterns = [
    path("login/", views.sign_in),
    path("visits/", views.visits),
    path("visits/<int:pk>/cancel/", views.cancel),
    path("doctors/<int:pk>/", views.doctor),
    path("report/", views.report),
]
