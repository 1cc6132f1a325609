"""Section losses: the share of its area that each member has lost."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from core.errors import Refused
from structures.engine.truss.model import Truss

KINDS = ("all", "role", "group", "member")
"""A line for a later kind overrides one for an earlier."""
AMOUNT = re.compile(r"(\d{1,9}(?:[.,]\d{0,20})?|\.\d{1,20}) ?(%?)", re.ASCII)
STATE_LOSSES = (0, 5, 15, 30)
"""The loss assumed for condition states 1 to 4, in percent."""

Names = dict[str, list[tuple[str, str]]]
Members = dict[tuple[str, str], list[str]]


def parse_losses(text: str, truss: Truss) -> dict[str, float]:
    """Return fractions by member id, in file order, from lines such as `7: 25%` or `group 2: 10%`."""
    members = _members(truss)
    names: Names = defaultdict(list)
    for kind, name in members:
        for spelling in {name, f"{kind} {name}"}:
            names[_plain(spelling)].append((kind, name))
    stated: dict[tuple[str, str], float] = {}
    for line in filter(None, map(str.strip, re.sub(r"% *;", "%\n", text).splitlines())):
        try:
            name, fraction = _split(line)
            target = _target(name, names, members)
            if target in stated:
                raise ValueError(f"{name} already has a line")
        except ValueError as error:
            raise Refused(f"In the section loss “{line[:80]}”: {error}.") from None
        stated[target] = fraction
    ordered = sorted(stated, key=lambda target: KINDS.index(target[0]))
    losses = {member: stated[target] for target in ordered for member in members[target]}
    return {member: losses[member] for member in truss.member_ids if losses.get(member)}


def propose(truss: Truss, quantities: Sequence[float]) -> tuple[str, str]:
    """Return losses as text, and the assumption behind them, from the quantities in states 1 to 4."""
    if len(quantities) != 4 or not all(0 <= each < math.inf for each in quantities) or not sum(quantities):
        raise Refused(
            "The element needs four quantities, for condition states 1 to 4, that are not all zero."
        )
    worst = max(state for state, quantity in enumerate(quantities) if quantity)
    if not (loss := STATE_LOSSES[worst]):
        return "", "The whole element is in condition state 1, so no section loss is proposed."
    roles = list(dict.fromkeys(each.role for each in truss.definition.members))
    names = [f"role {role}" for role in roles] if all(roles) else ["all"]
    return "\n".join(f"{name}: {loss}%" for name in names), (
        f"The worst condition state is {worst + 1}, on {100 * quantities[worst] / sum(quantities):.3g}% of "
        f"the element. The inspection says neither which members that is nor how much steel is gone, so "
        f"every member is given a loss of {loss}%. This is an assumption, and a single member may have lost "
        "more: replace it with measured losses."
    )


def _members(truss: Truss) -> Members:
    members: Members = defaultdict(list)
    for each in truss.definition.members:
        for kind, name in zip(KINDS, ("all", _plain(each.role or ""), each.group, each.id), strict=True):
            if name:
                members[kind, name].append(each.id)
    return members


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())


def _split(line: str) -> tuple[str, float]:
    cut = max(line.rfind(":"), line.rfind("="))
    name, amount = line[:cut].strip(), AMOUNT.fullmatch(line[cut + 1 :].strip())
    if cut < 1 or not amount:
        raise ValueError("write a name, a colon and a percentage, such as “member 7: 25%”")
    percent = float(amount[1].replace(",", "."))
    if percent and not amount[2]:
        raise ValueError("write the loss with a percent sign, since a bare number could be a fraction")
    if percent > 100:
        raise ValueError("a loss cannot exceed 100%")
    return name, percent / 100


def _target(name: str, names: Names, members: Members) -> tuple[str, str]:
    found = names.get(_plain(name))
    if not found:
        raise ValueError(f"the truss has no member, group or role “{name[:60]}”")
    found = [each for each in found if name == " ".join(each)] or found
    if any(members[each] != members[found[0]] for each in found):
        choices = " or ".join(f"“{kind} {label}”" for kind, label in sorted(found, reverse=True)[:4])
        raise ValueError(f"the name is ambiguous; write {choices}")
    return max(found, key=lambda target: KINDS.index(target[0]))
