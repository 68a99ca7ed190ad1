"""Two public-domain portraits that no model was trained on."""

from pathlib import Path

COLLINS = Path(__file__).with_name("portraits") / "collins.jpg"
HOPPER = Path(__file__).with_name("portraits") / "hopper.jpg"
