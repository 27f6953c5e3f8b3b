"""The Guarantees page's experiments."""
