"""Reports for buyers, made from the ONNX files and the database alone."""
