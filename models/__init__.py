"""The shipped bundle, installed as `nightgate_models`."""
