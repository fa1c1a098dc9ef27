from django.conf import settings
from django.db import models


class Tool(models.Model):
    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=80)
    deposit_cents = models.PositiveIntegerField()


class Review(models.Model):
    tool = models.ForeignKey(Tool, models.CASCADE, related_name="reviews")
    stars = models.PositiveSmallIntegerField()


class Loan(models.Model):
    tool = models.ForeignKey(Tool, models.PROTECT, related_name="loans")
    member = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    due_on = models.DateField()
    returned = models.BooleanField(default=False)
    fee_cents = models.PositiveIntegerField(default=0)
    fee_paid = models.BooleanField(default=False)
