import pandas as pd
import pytest

from explorer import VoteExplorer
from explorer.pages.vote.compute.fit import fit_vote
from explorer.plotting.parts.voter_axis import VoterAxis
from tests.votes.tables import noisy_votes


@pytest.mark.filterwarnings("ignore:The votes all lie")
@pytest.mark.parametrize("n_models", [2, 3])
def test_the_page_reads_probabilities_says_so_and_keeps_their_names(
    n_models, tmp_path, monkeypatch
):
    H, y = noisy_votes(200, n_models)
    names = ["forest", "logistic", "boosting"][:n_models]
    tables = [pd.DataFrame(X, columns=names).assign(y=y) for X in ((H + 1) / 2, H)]
    shares, votes = (VoteExplorer(table, target="y", voters="precomputed") for table in tables)
    assert shares.model.voter_names_ == names
    assert shares.model.weights_ == pytest.approx(votes.model.weights_, abs=1e-6)
    assert list(VoterAxis.of(names, shares.model.voter_families_).ticks.values()) == names
    assert any(
        "read as probabilities" in note for note in fit_vote(shares.current().settings).notes
    )
    monkeypatch.chdir(tmp_path)
    tables[0].to_csv("table", index=False)
    exec(shares.code(), namespace := {})
    assert namespace["vote"].voter_names_ == names
