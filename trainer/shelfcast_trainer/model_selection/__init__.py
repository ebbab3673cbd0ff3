"""Splits, trials, the blend, calibration and evaluation."""
