"""The built-in models once they are fitted: plain arrays, which outlive scikit-learn's versions."""
