"""Pretrained photo backbones as ONNX graphs."""
