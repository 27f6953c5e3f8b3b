"""The Vote page's experiments."""
