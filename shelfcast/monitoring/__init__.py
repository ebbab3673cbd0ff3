"""Metrics, drift and realised accuracy."""
