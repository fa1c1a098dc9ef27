from django.urls import path

from . import views
from .access import capability_required

urlpatterns = [
    path("accounts/login/", views.sign_in),
    path("dashboard/", views.dashboard),
    path("office/export/", capability_required("export")(views.export_proposals)),
    path("office/proposals/<int:pk>/reviewers/", views.AssignReviewerView.as_view()),
    path("office/awards/<int:pk>/pay/", views.pay_award),
    path("awards/<int:pk>/bank/", views.BankDetailsView.as_view()),
    path("hooks/bank/", views.bank_event),
]
