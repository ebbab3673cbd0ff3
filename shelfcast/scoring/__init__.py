"""Scoring a model file: its manifest, inputs, runtime and reasons."""
