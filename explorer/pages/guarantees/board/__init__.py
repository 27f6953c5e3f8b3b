"""The Guarantees page's figures."""
