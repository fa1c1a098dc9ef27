from django.urls import include, path
from rest_framework.authtoken.views import obtain_auth_token
from rest_framework.routers import SimpleRouter
from shed import api, pages

router = SimpleRouter()
router.register("tools", api.ToolViewSet)
router.register("loans", api.LoanViewSet, basename="loan")

urlpatterns = [
    path("api/token/", obtain_auth_token),
    path("api/", include(router.urls)),
    path("tools/<slug:slug>/", pages.tool_page),
]
