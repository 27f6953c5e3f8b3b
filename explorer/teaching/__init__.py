"""Lessons, their published site, and the classroom."""
