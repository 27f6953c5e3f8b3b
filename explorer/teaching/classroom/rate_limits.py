"""How often a browser, or all those behind one address, may report."""

import time
from collections.abc import Callable

from cachetools import LRUCache

_REMEMBERED = 20_000


class TokenBuckets:
    """A token bucket for each name: ``burst`` at once, then ``per_second``."""

    def __init__(self, burst: int, per_second: float, clock: Callable[[], float]) -> None:
        self._burst = burst
        self._per_second = per_second
        self._clock = clock
        self._buckets: LRUCache = LRUCache(_REMEMBERED)

    def knows(self, name: str) -> bool:
        return name in self._buckets

    def take(self, name: str) -> bool:
        now = self._clock()
        left, then = self._buckets.get(name, (self._burst, now))
        left = min(self._burst, left + (now - then) * self._per_second)
        self._buckets[name] = (left - 1 if left >= 1 else left, now)
        return left >= 1


class RateLimiter:
    """A whole hall may share one address, so the tight limit is the one on each browser."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._of_browser = TokenBuckets(60, 2, clock)
        self._of_address = TokenBuckets(20_000, 500, clock)
        self._of_newcomers = TokenBuckets(1_500, 1, clock)

    def admits(self, address: str, browser: str) -> bool:
        # In this order, a browser that is refused uses up nothing of its neighbours'.
        known = self._of_browser.knows(browser) or self._of_newcomers.take(address)
        return known and self._of_browser.take(browser) and self._of_address.take(address)
