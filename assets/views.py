from typing import Any

from django.contrib.messages.views import SuccessMessageMixin
from django.urls import reverse_lazy
from django.views.generic import CreateView

from assets.models import RatingScale
from core.access import visible


class Scales(SuccessMessageMixin, CreateView):
    model = RatingScale
    fields = ["name", "title", "best", "worst", "good", "fair", "critical", "fractional"]
    template_name = "assets/scales.html"
    success_url = reverse_lazy("scales")
    success_message = "Added. Choose it when you import a table."

    def get_context_data(self, **context: Any) -> dict[str, Any]:
        return super().get_context_data(scales=visible(RatingScale, self.request.user), **context)
