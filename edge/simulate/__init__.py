"""Simulated near-infrared, prints and screens, shared by the demo and by training."""
