from django.contrib.auth.models import AbstractUser
from django.db import models


class Role(models.TextChoices):
    APPLICANT = "applicant"
    REVIEWER = "reviewer"
    OFFICER = "officer"
    DIRECTOR = "director"


class User(AbstractUser):
    role = models.CharField(max_length=20, choices=Role.choices, default=Role.APPLICANT)
    institution = models.CharField(max_length=200, blank=True)


class Call(models.Model):
    code = models.SlugField(unique=True)
    title = models.CharField(max_length=200)
    closes_on = models.DateField()


class ProposalQuerySet(models.QuerySet):
    def visible_to(self, user):
        if user.role in (Role.OFFICER, Role.DIRECTOR):
            return self
        return self.filter(applicant=user)


class Proposal(models.Model):
    call = models.ForeignKey(Call, on_delete=models.PROTECT)
    applicant = models.ForeignKey(User, on_delete=models.CASCADE)
    title = models.CharField(max_length=200)
    amount = models.PositiveIntegerField()
    status = models.CharField(max_length=20, default="draft")

    objects = ProposalQuerySet.as_manager()


class Review(models.Model):
    proposal = models.ForeignKey(Proposal, on_delete=models.CASCADE)
    reviewer = models.ForeignKey(User, on_delete=models.CASCADE)
    score = models.PositiveSmallIntegerField(null=True)
    comment = models.TextField(blank=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["proposal", "reviewer"], name="one_review_each"),
            models.CheckConstraint(condition=models.Q(score__lte=10), name="score_in_range"),
        )


class Award(models.Model):
    proposal = models.OneToOneField(Proposal, on_delete=models.PROTECT)
    iban = models.CharField(max_length=34, blank=True)
    status = models.CharField(max_length=20, default="granted")
