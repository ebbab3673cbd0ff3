"""Builds ONNX: column encoders, output heads, their composition, and the check of the result."""
