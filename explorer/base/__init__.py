"""What every estimator shares: tables, rows and folds, members, and other people's models."""
