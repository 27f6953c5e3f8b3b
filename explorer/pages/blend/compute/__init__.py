"""The Blend page's experiments."""
