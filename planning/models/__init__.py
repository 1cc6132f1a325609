from planning.models.plans import BridgePlan, Plan, Project
from planning.models.policy import Assumptions, Rule, Treatment

__all__ = ["Assumptions", "BridgePlan", "Plan", "Project", "Rule", "Treatment"]
