"""What runs on the terminal. Nothing here imports torch."""

import os

# Read when ONNX Runtime loads. It would otherwise make a device id, and report to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
