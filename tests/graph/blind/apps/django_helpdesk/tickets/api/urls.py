from rest_framework.routers import SimpleRouter

from . import views

router = SimpleRouter(use_regex_path=False)
router.register("tickets", views.TicketViewSet, basename="ticket")
router.register("comments", views.CommentViewSet)
router.register("mailboxes", views.MailboxViewSet)

urlpatterns = router.urls
