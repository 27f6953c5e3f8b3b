"""Guided lessons: Markdown files, and what reads and shows them."""
