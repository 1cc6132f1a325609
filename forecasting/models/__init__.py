from forecasting.models.inputs import Factor, ServiceLife
from forecasting.models.runs import BridgeForecast, Fit, GeneratedHistory, Run, SeriesForecast, Surprise
from forecasting.models.schedule import Schedule

__all__ = [
    "BridgeForecast", "Factor", "Fit", "GeneratedHistory", "Run", "Schedule", "SeriesForecast", "ServiceLife",
    "Surprise",
]  # fmt: skip
