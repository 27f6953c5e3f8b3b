"""Settings in, plain results out: single experiments and the papers' protocols."""
