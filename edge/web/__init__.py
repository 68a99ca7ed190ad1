"""The web console: pages over `edge.operations`. The daemon serves it."""
