from django.conf import settings
from django.db import models


class Venue(models.Model):
    name = models.CharField(max_length=100, unique=True)


class EventQuerySet(models.QuerySet):
    def published(self):
        return self.filter(published=True)

    def visible_to(self, user):
        return self.filter(models.Q(published=True) | models.Q(organizer=user))


class Event(models.Model):
    organizer = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    title = models.CharField(max_length=200)
    published = models.BooleanField(default=False)
    stream_secret = models.CharField(max_length=64, blank=True)

    objects = EventQuerySet.as_manager()


class TicketManager(models.Manager):
    def for_user(self, user):
        return self.get_queryset().filter(holder=user)


class Ticket(models.Model):
    event = models.ForeignKey(Event, on_delete=models.PROTECT, related_name="tickets")
    holder = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    status = models.CharField(max_length=20, default="booked")

    objects = TicketManager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["event", "holder"], name="one_each"),)
