"""The numerical side of forecasting: arrays and frames in, distributions out, no Django."""
