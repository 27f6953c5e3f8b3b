"""The Grow page: scikit-learn's bagging, forests and boosting, one voter at a time."""
