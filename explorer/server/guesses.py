"""Slows wrong passwords, without locking out a class that shares the guesser's address."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

FREE_MISTAKES = 20
PAUSE_SECONDS = 1.0
MOST_WAIT_SECONDS = 30.0
LINES = 32


@dataclass
class _Line:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    forgiven_at: float = 0.0  # each mistake takes one pause to be forgiven


class GuessLimit:
    """After a few mistakes from an address, its passwords are checked one to a pause.

    The wait comes before the check: if only wrong passwords waited, a guesser would not stay for
    the answer. A right password makes nobody wait, so a class passes all at once.

    Addresses share a fixed number of lines, so that many addresses buy neither memory nor speed.
    """

    def __init__(self) -> None:
        self._lines = [_Line() for _ in range(LINES)]
        self._browsers = WeakValueDictionary[tuple[str, str], asyncio.Lock]()

    async def check(self, address: str, browser: str, is_right: Callable[[], bool]) -> bool:
        """Raises `TimeoutError`, with nothing checked, if the turn is too long in coming."""
        line = self._lines[hash(address) % LINES]
        # A browser holds one place in the line, however many guesses it sends at once.
        place = self._browsers.setdefault((address, browser), asyncio.Lock())
        async with asyncio.timeout(MOST_WAIT_SECONDS), place, line.turn:
            wait = line.forgiven_at - FREE_MISTAKES * PAUSE_SECONDS - time.monotonic()
            if wait > 0:
                await asyncio.sleep(wait)
            if is_right():
                return True
            line.forgiven_at = max(line.forgiven_at, time.monotonic()) + PAUSE_SECONDS
            return False
