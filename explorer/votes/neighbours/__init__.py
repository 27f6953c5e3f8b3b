"""Nearest neighbours: distances, their votes, and the paper's baselines."""
