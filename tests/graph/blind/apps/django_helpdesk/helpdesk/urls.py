from django.urls import include, path
from tickets import accounts, hooks

urlpatterns = [
    path("accounts/login/", accounts.sign_in, name="login"),
    path("accounts/signup/", accounts.sign_up, name="signup"),
    path("tickets/", include("tickets.urls")),
    path("api/", include("tickets.api.urls")),
    path("hooks/mail/", hooks.inbound_mail),
]
