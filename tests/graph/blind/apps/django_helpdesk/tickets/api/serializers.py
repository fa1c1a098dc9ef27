from rest_framework import serializers

from ..models import Comment, Mailbox, Ticket


class TicketSerializer(serializers.ModelSerializer):
    class Meta:
        model = Ticket
        fields = ["id", "subject", "body", "priority", "closed"]


class CommentSerializer(serializers.ModelSerializer):
    class Meta:
        model = Comment
        fields = ["id", "ticket", "author", "text"]
        read_only_fields = ["ticket", "author"]


class MailboxSerializer(serializers.ModelSerializer):
    class Meta:
        model = Mailbox
        fields = ["id", "address", "imap_host", "imap_password"]
        extra_kwargs = {"imap_password": {"write_only": True}}
