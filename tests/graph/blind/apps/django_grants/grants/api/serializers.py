from rest_framework import serializers

from ..models import Call, Proposal, Review, User


class AccountSerializer(serializers.ModelSerializer):
    password = serializers.CharField(write_only=True, min_length=12)

    class Meta:
        model = User
        fields = ("id", "username", "email", "institution", "role", "password")
        read_only_fields = ("role",)

    def create(self, validated_data):
        return User.objects.create_user(**validated_data)


class CallSerializer(serializers.ModelSerializer):
    class Meta:
        model = Call
        fields = ("id", "code", "title", "closes_on")


class ProposalSerializer(serializers.ModelSerializer):
    class Meta:
        model = Proposal
        fields = ("id", "call", "applicant", "title", "amount", "status")
        read_only_fields = ("applicant", "status")


class ReviewSerializer(serializers.ModelSerializer):
    class Meta:
        model = Review
        fields = ("id", "proposal", "score", "comment")
        read_only_fields = ("proposal",)
