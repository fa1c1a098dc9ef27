from django.conf import settings
from django.db import models


class Ticket(models.Model):
    requester = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT, related_name="tickets")
    subject = models.CharField(max_length=200)
    body = models.TextField()
    priority = models.IntegerField(default=3)
    closed = models.BooleanField(default=False)
    opened_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.CheckConstraint(condition=models.Q(priority__range=(1, 5)), name="priority_in_range"),
        ]

    def summary(self):
        return {"id": self.pk, "subject": self.subject, "closed": self.closed}


class Comment(models.Model):
    ticket = models.ForeignKey(Ticket, on_delete=models.CASCADE, related_name="comments")
    author = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.PROTECT)
    text = models.TextField()


class Mailbox(models.Model):
    address = models.EmailField(unique=True)
    imap_host = models.CharField(max_length=200)
    imap_password = models.CharField(max_length=200)


class Rating(models.Model):
    ticket = models.ForeignKey(Ticket, on_delete=models.CASCADE)
    rater = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE)
    stars = models.PositiveSmallIntegerField()

    class Meta:
        unique_together = [("ticket", "rater")]
