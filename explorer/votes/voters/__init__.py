"""Families of voters. `build.build_voters` turns an estimator's parameters into one of them."""
