"""The built-in models once they are fitted: plain arrays, which outlive scikit-learn's versions."""

from explorer.base.arrays.conversion import as_arrays

__all__ = ["as_arrays"]
