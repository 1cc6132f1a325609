"""The calculations that there are, and what each takes. Pages, the API and the commands all follow this."""

from dataclasses import dataclass, field
from typing import Any

from django.utils.module_loading import import_string

from core.routes import ENGINEER, NETWORK_ENGINEER, Need

GIRDERS, TRUSS = "girders", "truss"
VIBRATION, STATIC = ("modes", "accelerations"), ("readings",)
MAX_MEASUREMENTS = 100


@dataclass(frozen=True)
class Slot:
    """A place for measurements. `intact` says whether it is for those of the sound structure."""

    label: str
    kinds: tuple[str, ...] = (*VIBRATION, *STATIC)
    intact: bool = False
    least: int = 1
    most: int = MAX_MEASUREMENTS


@dataclass(frozen=True)
class Method:
    """options:   the path of its Record of options, within `structures.engine`.
    structure: the kind of structure that it takes.
    parent:    the method whose calculation it builds on.
    optional:  whether it can do without that structure or parent.
    file:      the name of the file that it leaves, and what that is.
    """

    title: str
    about: str
    options: str = "documents.Record"
    structure: str = ""
    parent: str = ""
    optional: bool = False
    slots: dict[str, Slot] = field(default_factory=dict)
    queue: str = "short"
    need: Need = ENGINEER
    file: tuple[str, str] = ("", "")

    @property
    def record(self) -> Any:
        return import_string(f"structures.engine.{self.options}")


METHODS = {
    "damage": Method(
        "Damage identification",
        "Where stiffness was lost, and how much, from the change in the modes.",
        "damage.options.Options",
        GIRDERS,
        slots={"intact": Slot("Intact", VIBRATION, intact=True), "current": Slot("Current", VIBRATION)},
    ),
    "calibrate": Method(
        "Calibration",
        "How far the stiffness of the model is from that of the intact structure.",
        structure=GIRDERS,
        slots={"intact": Slot("Intact", intact=True)},
    ),
    "twin": Method(
        "Digital twin",
        "A library of damage states, and the trees that tell them apart from a load test.",
        "twin.options.Options",
        GIRDERS,
        slots={"intact": Slot("Intact", intact=True, least=0)},
        queue="long",
    ),
    "twin-update": Method(
        "Twin update",
        "The state of a twin after new readings.",
        parent="twin",
        slots={"readings": Slot("Readings", STATIC)},
    ),
    "examine": Method(
        "Measurement",
        "What a measurement shows, and its change from a reference.",
        "measurements.options.ExamineOptions",
        GIRDERS,
        optional=True,
        slots={
            "measurement": Slot("Measurement", most=1),
            "reference": Slot("Reference", intact=True, least=0, most=1),
        },
        file=("modes.csv", "Modes"),
    ),
    "truss-capacity": Method(
        "Remaining capacity",
        "What a corroded truss still carries, and the member that governs.",
        "truss.options.CapacityOptions",
        TRUSS,
    ),
    "truss-analyse": Method(
        "Truss analysis",
        "Displacements and forces, with large displacements and yielding.",
        "truss.options.AnalysisOptions",
        TRUSS,
    ),
    "truss-critical": Method(
        "Critical load",
        "The load at which the truss as a whole snaps through or buckles.",
        "truss.options.CriticalOptions",
        TRUSS,
    ),
    "truss-size": Method(
        "Truss sizing",
        "The lightest members that keep within the limits.",
        "truss.options.SizingOptions",
        TRUSS,
        queue="long",
        file=("sized-truss.json", "Sized truss"),
    ),
    "bracing": Method(
        "Bracing forces",
        "What the cross-frames of twin I-girders take while there is no deck to hold them.",
        "bracing.options.Case",
        parent="bracing-study",
        optional=True,
    ),
    "bracing-study": Method(
        "Bracing study",
        "Solves about 16,000 cases by finite elements, and trains the network on them.",
        "bracing.options.TrainingOptions",
        queue="long",
        need=NETWORK_ENGINEER,
        file=("bracing.safetensors", "Trained network"),
    ),
}
