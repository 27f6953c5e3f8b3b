"""The Stability page's experiments."""
