"""The Guarantees page."""
