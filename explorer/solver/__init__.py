"""The P-MinCq program, its priors, and its exact path over every μ."""
