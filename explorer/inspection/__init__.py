"""A fitted model in, arrays out. Nothing here draws."""
