from django.urls import include, path

urlpatterns = [
    path("api/", include("grants.api.urls")),
    path("", include("grants.urls")),
]
