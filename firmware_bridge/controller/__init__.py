"""Our own door controller: firmware for an Arduino Uno or Nano, and its driver.

Run on a simulated chip, and untested on a real board. docs/controller.md is its manual.
"""
