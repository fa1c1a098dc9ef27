import os
from datetime import UTC, datetime

import django
from django.core.management import call_command


def seed():
    from django.contrib.auth.models import User
    from school.models import Enrolment, Offer, Profile, Room, Workshop

    call_command("migrate", run_syncdb=True, verbosity=0)
    teacher, regular, newcomer = (
        User.objects.create_user(name, password="kiln-Saffron-63") for name in ("halvorix", "pellumar", "zendrith")
    )
    Profile.objects.create(user=teacher, level="master")
    Profile.objects.create(user=regular, level="advanced")
    Room.objects.create(pk=1, label="Studio", floor=0)
    Room.objects.create(pk=2, label="Attic", floor=3)
    Room.objects.create(pk=3, label="Forge", floor=1)
    start = datetime(2090, 5, 1, 9, tzinfo=UTC)
    for pk, title, room, price in [(1, "Pottery", 1, 6000), (2, "Weaving", 2, 4000), (7, "Etching", 2, 8000)]:
        Workshop.objects.create(pk=pk, title=title, teacher=teacher, room_id=room, price_cents=price, starts_at=start)
    Offer.objects.create(slug="spring", percent=25)
    for pk, workshop, student, status, price in [
        (31, 1, regular, "booked", 6000),
        (32, 1, newcomer, "waiting", 6000),
        (33, 2, regular, "booked", 3600),
        (34, 7, regular, "attended", 8000),
        (35, 2, newcomer, "attended", 4000),
    ]:
        Enrolment.objects.create(pk=pk, workshop_id=workshop, student=student, status=status, price_cents=price)


os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
django.setup()
seed()
