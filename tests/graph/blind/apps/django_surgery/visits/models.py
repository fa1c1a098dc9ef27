from django.conf import settings
from django.db import models
from django.db.models import Q


class VisitQuerySet(models.QuerySet):
    def visible_to(self, user):
        if user.is_superuser:
            return self
        return self.filter(Q(patient=user) | Q(doctor=user))


class Visit(models.Model):
    patient = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="visits")
    doctor = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="rounds")
    starts = models.DateTimeField()
    notes = models.TextField(blank=True)
    objects = VisitQuerySet.as_manager()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["doctor", "starts"], name="one_at_a_time"),)


class Reminder(models.Model):
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="reminders")
    text = models.TextField()
