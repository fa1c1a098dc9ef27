from django.contrib.auth.models import User
from django.db import models


class Doctor(models.Model):
    name = models.CharField(max_length=80)
    licence = models.CharField(max_length=20, unique=True)
    api_key = models.CharField(max_length=64)


class Visit(models.Model):
    patient = models.ForeignKey(User, on_delete=models.CASCADE)
    reason = models.TextField()
    day = models.DateField()
