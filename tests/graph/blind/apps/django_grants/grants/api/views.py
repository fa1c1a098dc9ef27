from django.shortcuts import get_object_or_404
from rest_framework import generics, mixins, viewsets
from rest_framework.decorators import action, api_view, permission_classes
from rest_framework.permissions import AllowAny, IsAuthenticated
from rest_framework.response import Response
from rest_framework.views import APIView

from .. import services
from ..models import Call, Proposal, Review
from .permissions import ApplicantEditsOnly, CallEditorOrReadOnly, CanDecide, IsAssignedReviewer
from .serializers import AccountSerializer, CallSerializer, ProposalSerializer, ReviewSerializer


class SignUpView(generics.CreateAPIView):
    permission_classes = (AllowAny,)
    serializer_class = AccountSerializer


class CallListView(generics.ListCreateAPIView):
    permission_classes = (CallEditorOrReadOnly,)
    serializer_class = CallSerializer
    queryset = Call.objects.order_by("closes_on")


class ProposalViewSet(
    mixins.ListModelMixin,
    mixins.CreateModelMixin,
    mixins.RetrieveModelMixin,
    mixins.DestroyModelMixin,
    viewsets.GenericViewSet,
):
    permission_classes = (IsAuthenticated, ApplicantEditsOnly)
    serializer_class = ProposalSerializer

    def get_queryset(self):
        return Proposal.objects.visible_to(self.request.user)

    def perform_create(self, serializer):
        serializer.save(applicant=self.request.user)

    @action(detail=True, methods=["post"], permission_classes=[CanDecide])
    def award(self, request, pk=None):
        award = services.grant_award(self.get_object())
        return Response({"award": award.pk}, status=201)


@api_view(["POST"])
@permission_classes([IsAuthenticated])
def submit(request, pk):
    proposal = get_object_or_404(Proposal, pk=pk)
    services.submit_proposal(proposal, actor=request.user)
    return Response({"status": proposal.status})


class MyReviewsView(generics.ListAPIView):
    serializer_class = ReviewSerializer

    def get_queryset(self):
        return Review.objects.filter(reviewer=self.request.user)


class ReviewDetailView(APIView):
    permission_classes = (IsAuthenticated, IsAssignedReviewer)

    def load(self, pk):
        review = get_object_or_404(Review, pk=pk)
        self.check_object_permissions(self.request, review)
        return review

    def get(self, request, pk):
        return Response(ReviewSerializer(self.load(pk)).data)

    def patch(self, request, pk):
        serializer = ReviewSerializer(self.load(pk), data=request.data, partial=True)
        serializer.is_valid(raise_exception=True)
        serializer.save()
        return Response(serializer.data)


class ProfileView(generics.RetrieveAPIView):
    serializer_class = AccountSerializer

    def get_object(self):
        return self.request.user
