"""Numbers and lists as the twin's sheets write them."""

from collections.abc import Sequence

from structures.engine.wording import join_names, sig_figs

CLASSIFIERS = {"trees": "the trees", "linear": "the linear model"}
NO_BASELINE = (
    "The twin has no intact readings, so it takes the model as exact, and an error in the model can read as "
    "damage. Build it with readings of the intact structure if there are any."
)


def percent(share: float | None, digits: int = 3) -> str:
    return "–" if share is None else f"{sig_figs(100 * share, digits)}%"


def name_components(numbers: Sequence[int], joint: str = "and") -> str:
    """Return 'components 3 and 7', or 'component 3 or 7'."""
    return f"component{'s' if numbers[1:] and joint == 'and' else ''} {join_names(numbers, joint)}"


def alike_warning(number: int, others: Sequence[int]) -> str:
    return (
        f"The sensors cannot tell a loss in component {number} from one in {name_components(others, 'or')}."
    )
