from django.urls import include, path
from rest_framework.routers import SimpleRouter

from . import views

router = SimpleRouter(use_regex_path=False)
router.register("proposals", views.ProposalViewSet, basename="proposal")

urlpatterns = [
    path("signup/", views.SignUpView.as_view()),
    path("me/", views.ProfileView.as_view()),
    path("calls/", views.CallListView.as_view()),
    path("proposals/<int:pk>/submit/", views.submit),
    path("reviews/", views.MyReviewsView.as_view()),
    path("reviews/<int:pk>/", views.ReviewDetailView.as_view()),
    path("", include(router.urls)),
]
