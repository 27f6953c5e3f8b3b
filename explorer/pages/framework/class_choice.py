"""Controls that depend on the vote on screen: the choice of class, and a prior of one's own."""

from collections.abc import Mapping
from typing import Any

from explorer.pages.framework.live_page import LivePage


class ClassChoice(LivePage):
    """Offers ``positive_class`` by name, once a result has more than two classes."""

    def vote_on_screen(self) -> Any:
        """What has its ``classes``, ``prior`` and ``voter_families``; None if nothing does."""
        raise NotImplementedError

    def classes(self) -> tuple[str, ...]:
        vote = self.vote_on_screen()
        return vote.classes if vote else ()

    def offers(self, name: str) -> bool:
        return super().offers(name) and (name != "positive_class" or len(self.classes()) > 2)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "positive_class":
            return {label: at for at, label in enumerate(self.classes())}
        return super().choices(name)

    def set_from_text(self, name: str, text: str) -> None:
        vote = self.vote_on_screen()
        # A prior of your own starts as the one on screen, unless the one that you typed still fits.
        if name == "prior" and vote and text in ("custom", "family") and not self._fits(text, vote):
            values = " ".join(f"{value:.3g}" for value in vote.prior / vote.prior.max())
            typed = {"custom_prior": values} if text == "custom" else {"family_prior": ""}
            self.param.update(prior=text, **typed)
        else:
            super().set_from_text(name, text)

    def _fits(self, prior: str, vote: Any) -> bool:
        try:
            typed = self.snapshot(prior=prior).prior_argument()
        except ValueError:
            return False
        if prior == "custom":
            return len(typed) == len(vote.prior)
        return typed.keys() <= set(vote.voter_families)
