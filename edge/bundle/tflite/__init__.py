"""ONNX to TFLite, light enough for a terminal. The usual converters need TensorFlow or torch."""
