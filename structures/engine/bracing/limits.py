"""The range in which the finite-element model holds."""

from core.errors import Refused
from structures.engine.bracing import equations
from structures.engine.bracing.model import BracingModel, Response, Unstable
from structures.engine.bracing.pair import KNM, GirderPair
from structures.engine.quantities import MOMENT
from structures.engine.wording import sig_figs

CRITICAL_SHARE = 0.85
TWIST = 0.1
MODES = (
    "The two girders buckle together, which stiffer braces do little to prevent: space the girders wider, "
    "add lateral bracing between the top flanges, or prop the span.",
    "The braces are too flexible: stiffen them.",
    "The girders buckle between the braces: add braces.",
)


def check_proportions(pair: GirderPair) -> None:
    """Raise Refused for proportions outside the model's range. The plates' limits follow AASHTO 6.10.2."""
    section = pair.section
    if section.flange > section.depth / 8:
        raise Refused(
            "A flange is thicker than an eighth of the depth. The model is for thin-walled girders."
        )
    for name, value, least, most in [
        ("web's depth over its thickness", section.web_depth / section.web, 10, 150),
        ("flange's width over twice its thickness", section.width / section.flange / 2, 2, 12),
        ("web's depth over the flange's width", section.web_depth / section.width, 1.5, 6),
        ("span over the depth", pair.span / section.depth, 10, 50),
        ("length between braces over the depth", pair.unbraced_length / section.depth, 1, 25),
        ("girder spacing over the depth", pair.spacing / section.depth, 0.5, 8),
    ]:
        if not least <= round(value, 6) <= most:
            raise Refused(
                f"The {name} is {sig_figs(value)}. The model, of slender beams whose sections keep their "
                f"shape, holds only from {least} to {most}."
            )
    if pair.spacing <= section.width:
        raise Refused("The flanges overlap: the girder spacing must be more than the flange width.")


def response_within_range(model: BracingModel, moment: float) -> Response:
    """Solve the model. Raises Refused, with the cause, where the model does not hold."""
    pair, given = model.pair, f"The moment of {MOMENT.text(moment / KNM)}"
    if not model.is_stable(moment / CRITICAL_SHARE):
        critical = model.critical_moment
        raise Refused(
            f"{given} is {moment / critical:.0%} of the buckling moment, {MOMENT.text(critical / KNM)}. "
            f"Above {CRITICAL_SHARE:.0%} the brace forces grow without bound and the model does not hold. "
            f"{buckling_mode(model)}"
        )
    cause, strength = min(equations.section_strengths(pair).items(), key=lambda each: each[1])
    if moment > strength * (1 + 1e-9):
        raise Refused(
            f"{given} is past {cause}, at {MOMENT.text(strength / KNM)}. The model holds only for elastic "
            "steel in a section that keeps its shape."
        )
    try:
        response = model.respond(moment)
    except Unstable:
        raise Refused(
            f"{given} makes the imperfect girders unstable, or nearly so: as the pair twists, the braces "
            f"pass load to one girder until it buckles. {buckling_mode(model)}"
        ) from None
    if response.twist > TWIST:
        raise Refused(
            f"{given} twists the girders by {response.twist:.3f} rad. The model holds only for small "
            f"rotations, up to {TWIST} rad."
        )
    return response


def buckling_mode(model: BracingModel) -> str:
    """Say why the girders buckle when they do, and what would help."""
    pair = model.pair
    stiffened = BracingModel(pair.with_brace_stiffness(100 * pair.brace_stiffness))
    if stiffened.is_stable(1.1 * model.critical_moment):
        return MODES[1]
    estimates = equations.buckling(pair)
    return MODES[0] if estimates.together < estimates.between_braces else MODES[2]
