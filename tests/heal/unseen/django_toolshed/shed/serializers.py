from rest_framework import serializers

from shed.models import Loan, Tool


class ToolSerializer(serializers.ModelSerializer):
    class Meta:
        model = Tool
        fields = ("id", "slug", "title", "deposit_cents")


class LoanSerializer(serializers.ModelSerializer):
    class Meta:
        model = Loan
        fields = ("id", "tool", "due_on", "returned", "fee_cents", "fee_paid")
