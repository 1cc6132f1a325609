"""Structural calculations, and the review of the damage that they find."""

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import RetrieveAPIView
from rest_framework.request import Request
from rest_framework.response import Response

from api.fields import Key, StrictSerializer
from api.filtersets import (
    CalculationFilterSet,
)
from api.permissions import (
    EngineerOrReadOnly,
    IsEngineer,
    ReadOnly,
)
from api.schema import FILE
from api.views.base import ApiView, ListView
from api.views.jobs import STARTED, started
from api.views.structures import get_related
from assets.models import Bridge
from structures import services
from structures.engine.documents import Document
from structures.methods import MAX_MEASUREMENTS, METHODS, Method
from structures.models import MAX_NAME, Calculation, Measurement, Review, Structure


class MethodSerializer(serializers.Serializer):
    title = serializers.CharField()
    about = serializers.CharField()
    structure = serializers.CharField(help_text="The kind of structure that it takes.")
    parent = serializers.CharField(help_text="The method of the calculation that it builds on.")
    optional = serializers.BooleanField(help_text="Whether it can do without that structure or parent.")
    measurements = serializers.ListField(source="slots", child=serializers.CharField())
    options = serializers.SerializerMethodField(help_text="Their JSON Schema.")

    def get_options(self, method: Method) -> Document:
        properties = method.options_model.model_json_schema()["properties"]
        for name, quantity in method.options_model.QUANTITIES.items():
            own = properties[name]
            us_title = f"{own['title']} ({quantity.us.symbol})"
            properties[quantity.us_key(name)] = {
                "title": us_title,
                "description": f"In place of {name}.",
                "type": "number",
            }
            own["title"] += f" ({quantity.metric})"
        return properties


class MethodList(ApiView):
    """The calculations that there are, by name, and what each takes."""

    permission_classes = [ReadOnly]

    @extend_schema(responses={200: {"type": "object"}})
    def get(self, request: Request) -> Response:
        return Response({name: MethodSerializer(method).data for name, method in METHODS.items()})


class CalculationSerializer(serializers.ModelSerializer):
    class Meta:
        model = Calculation
        fields = [
            "id", "method", "name", "bridge", "structure", "parent", "simulated", "headline", "alarm",
            "review", "inspection", "author", "created_at", "version",
        ]  # fmt: skip


class WholeCalculationSerializer(CalculationSerializer):
    options = serializers.DictField(source="inputs.options")
    warnings = serializers.ListField(source="sheet.warnings", child=serializers.CharField())

    class Meta(CalculationSerializer.Meta):
        fields = [
            *CalculationSerializer.Meta.fields,
            "options",
            "measurements",
            "warnings",
            "result",
            "reviews",
        ]


class NewCalculation(StrictSerializer):
    method = serializers.ChoiceField(list(METHODS))
    options = serializers.DictField(default=dict, help_text="As calculations/methods/ lists them.")
    name = serializers.CharField(default="", max_length=MAX_NAME)
    bridge = Key(default=None, help_text="To keep it with, if its structure or measurements name none.")
    structure = Key(default=None)
    definition = serializers.DictField(default=None, help_text="The JSON of a structure that is not stored.")
    parent = Key(default=None, help_text="The twin to update, or the study whose network to use.")
    measurements = serializers.DictField(
        child=serializers.ListField(child=Key(), max_length=MAX_MEASUREMENTS),
        default=dict,
        help_text='Such as {"intact": [1], "current": [2, 3]}.',
    )

    def validate(self, values: Document) -> Document:
        if values["structure"] is not None and values["definition"] is not None:
            raise serializers.ValidationError("Give structure or definition, not both.")
        if unknown := set(values["measurements"]) - set(METHODS[values["method"]].slots):
            raise serializers.ValidationError({"measurements": f"This method takes no {min(unknown)[:60]}."})
        return values


class CalculationList(ListView):
    """Finished calculations, newest first."""

    permission_classes = [EngineerOrReadOnly]
    queryset = Calculation.objects.summaries()
    serializer_class = CalculationSerializer
    filterset_class = CalculationFilterSet
    ordering_fields = ["id", "method"]

    @extend_schema(request=NewCalculation, responses=STARTED)
    def post(self, request: Request) -> Response:
        """Start a calculation."""
        values = NewCalculation.parse(request.data)
        for field, model in ("bridge", Bridge), ("structure", Structure), ("parent", Calculation):
            values[field] = get_related(request, model, values[field], field)
        values["measurements"] = {
            slot: [get_related(request, Measurement, key, "measurements") for key in keys]
            for slot, keys in values["measurements"].items()
        }
        return started(
            request, services.start_calculation(services.CalculationRequest(**values), request.user)
        )


class CalculationView(ApiView):
    permission_classes: list[type] = [ReadOnly]
    queryset = Calculation.objects.all()
    serializer_class = WholeCalculationSerializer


class CalculationDetail(CalculationView, RetrieveAPIView):
    """One calculation, with its result."""


class CalculationSheet(CalculationView):
    """The calculation sheet, as a PDF."""

    @extend_schema(responses=FILE)
    def get(self, request: Request, pk: int) -> FileResponse:
        return FileResponse(services.calculation_sheet(self.get_object()))


class CalculationFile(CalculationView):
    """The modes, the sized truss or the trained network that a calculation left."""

    @extend_schema(responses=FILE)
    def get(self, request: Request, pk: int) -> FileResponse:
        return FileResponse(services.calculation_file(self.get_object()), as_attachment=True)


class Decision(StrictSerializer):
    state = serializers.ChoiceField(Review.values)
    note = serializers.CharField(default="", allow_blank=True, help_text="Needed, except to confirm.")


class CalculationReview(CalculationView):
    """Confirm, dismiss, resolve or reopen a finding of damage.

    Confirming opens a special inspection, and gives the bridge more weight in new plans.
    """

    permission_classes = [IsEngineer]

    @extend_schema(request=Decision)
    def post(self, request: Request, pk: int) -> Response:
        services.review_finding(self.get_object(), **Decision.parse(request.data), by=request.user)
        return self.respond(self.get_object())
