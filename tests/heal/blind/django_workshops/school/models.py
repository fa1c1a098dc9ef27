from django.conf import settings
from django.db import models


class Profile(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    level = models.CharField(max_length=20, default="beginner")


class Room(models.Model):
    label = models.CharField(max_length=40)
    floor = models.IntegerField()


class Workshop(models.Model):
    title = models.CharField(max_length=80)
    teacher = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT)
    room = models.ForeignKey(Room, models.PROTECT)
    price_cents = models.IntegerField()
    starts_at = models.DateTimeField()


class Offer(models.Model):
    slug = models.SlugField(unique=True)
    percent = models.IntegerField()


class Enrolment(models.Model):
    workshop = models.ForeignKey(Workshop, models.CASCADE)
    student = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    status = models.CharField(max_length=12, default="booked")
    price_cents = models.IntegerField()


class Refund(models.Model):
    enrolment = models.ForeignKey(Enrolment, models.CASCADE)
    cents = models.IntegerField()
