"""Django's admin, its password reset and REST framework, with a few views that use the ORM and the cache."""

import json
import os

import django
import pymysql
from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher

import timeless

pymysql.install_as_MySQLdb()
CONTRIB = ["admin", "auth", "contenttypes", "sessions", "messages", "sites"]
PROCESSORS = ["django.template.context_processors.request", "django.contrib.auth.context_processors.auth"]
settings.configure(
    SECRET_KEY=os.environ["SECRET_KEY"],
    DEBUG=os.environ.get("DEBUG") == "1",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    SITE_ID=1,
    STATIC_URL="/static/",
    INSTALLED_APPS=[*(f"django.contrib.{name}" for name in CONTRIB), "rest_framework", "rest_framework.authtoken"],
    DATABASES={"default": json.loads(os.environ["DATABASE"])},
    EMAIL_HOST="127.0.0.1",
    EMAIL_PORT=int(os.environ["MAIL_PORT"]),
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {"context_processors": [*PROCESSORS, "django.contrib.messages.context_processors.messages"]},
        }
    ],
)
django.setup()
PBKDF2PasswordHasher.iterations = 1000


def make_urls():
    from django.contrib import admin
    from django.contrib.auth.models import Group, User
    from django.core.cache import cache
    from django.db import IntegrityError, transaction
    from django.http import JsonResponse
    from django.urls import include, path
    from rest_framework import authentication, permissions, routers, serializers, throttling, viewsets
    from rest_framework.authtoken.views import obtain_auth_token

    class UserSerializer(serializers.ModelSerializer):
        class Meta:
            model, fields = User, ("id", "username", "email", "first_name")

    class Throttle(throttling.UserRateThrottle):
        rate = "100/hour"

    class Users(viewsets.ModelViewSet):
        queryset, serializer_class = User.objects.order_by("id"), UserSerializer
        authentication_classes = (authentication.TokenAuthentication,)
        permission_classes, throttle_classes = (permissions.IsAdminUser,), (Throttle,)

    def nested(request):
        with transaction.atomic():  # the outer one
            Group.objects.create(name="Clerks")
            try:
                with transaction.atomic():
                    Group.objects.create(name="Clerks")
            except IntegrityError:
                return JsonResponse([group.name for group in Group.objects.iterator()], safe=False)

    async def counted(request):
        user = await cache.aget_or_set("first", await User.objects.afirst())
        return JsonResponse({"users": await User.objects.acount(), "first": user.email})

    def crash(request, number):
        return User.objects.get(pk=number)

    router = routers.SimpleRouter()
    router.register("users", Users)
    return [
        path("admin/", admin.site.urls),
        path("accounts/", include("django.contrib.auth.urls")),
        path("api/token", obtain_auth_token),
        path("api/", include(router.urls)),
        path("nested", nested),
        path("counted", counted),
        path("crash/<int:number>", crash),
    ]


def make_app():
    from django.core.asgi import get_asgi_application
    from django.core.wsgi import get_wsgi_application

    return get_asgi_application() if os.environ["INTERFACE"] == "asgi" else get_wsgi_application()


urlpatterns = make_urls()
app = timeless.record(make_app())
