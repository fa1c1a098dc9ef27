from datetime import timedelta

from django.db.models import Sum
from rest_framework import permissions, viewsets
from rest_framework.decorators import action
from rest_framework.response import Response

from shed import reminders
from shed.models import Loan, Tool
from shed.serializers import LoanSerializer, ToolSerializer


class ToolViewSet(viewsets.ModelViewSet):
    queryset = Tool.objects.order_by("id")
    serializer_class = ToolSerializer

    def get_permissions(self):
        if self.action in ("list", "retrieve"):
            return [permissions.IsAuthenticated()]
        return [permissions.IsAdminUser()]


class LoanViewSet(viewsets.ReadOnlyModelViewSet):
    serializer_class = LoanSerializer

    def get_queryset(self):
        return Loan.objects.filter(member=self.request.user).order_by("id")

    @action(detail=True, methods=["post"])
    def extend(self, request, pk=None):
        loan = self.get_object()
        if loan.returned:
            return Response({"detail": "This loan is over."}, status=409)
        days = int(request.data.get("days", 7))
        loan.due_on += timedelta(days=days)
        loan.save(update_fields=["due_on"])
        reminders.reschedule(loan)
        return Response(self.get_serializer(loan).data)

    @action(detail=False)
    def balance(self, request):
        loans = self.get_queryset()
        owed = loans.aggregate(total=Sum("fee_cents"))["total"] or 0
        return Response({"owed_cents": owed, "open_loans": loans.filter(returned=False).count()})
