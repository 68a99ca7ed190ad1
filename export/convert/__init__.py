"""From trained weights to a quantized bundle."""
