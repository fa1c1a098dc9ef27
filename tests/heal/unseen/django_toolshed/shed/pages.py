from django.shortcuts import get_object_or_404, render

from shed.models import Tool


def tool_page(request, slug):
    tool = get_object_or_404(Tool, slug=slug)
    stars = [review.stars for review in tool.reviews.all()]
    rating = round(sum(stars) / len(stars), 1)
    available = not tool.loans.filter(returned=False).exists()
    context = {"tool": tool, "rating": rating, "count": len(stars), "available": available}
    return render(request, "shed/tool.html", context)
