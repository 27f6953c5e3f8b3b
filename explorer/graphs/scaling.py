"""Standardisation that treats a constant column as the linear SVR does."""

import numpy as np


def location_and_scale(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mean and deviation (ddof 1) along the rows. A constant has an infinite scale: z-scores 0."""
    mean = values.mean(axis=0)
    deviation = np.sqrt(np.square(values - mean).sum(axis=0) / max(len(values) - 1, 1))
    varies = (np.ptp(values, axis=0) > 0) & (deviation > 1e-14 * np.abs(mean))
    return mean, np.where(varies, deviation, np.inf)


def z_scores(values: np.ndarray) -> np.ndarray:
    mean, scale = location_and_scale(values)
    return (values - mean) / scale


def target_scale(y: np.ndarray) -> float:
    """The target's deviation, or 1 if it is constant."""
    scale = float(location_and_scale(y)[1])
    return scale if np.isfinite(scale) else 1.0
