"""What stands behind `risk_bounds`. `catalogue` declares each bound."""
