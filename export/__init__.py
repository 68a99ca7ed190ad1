"""What runs on a workstation: training, conversion and evaluation."""
