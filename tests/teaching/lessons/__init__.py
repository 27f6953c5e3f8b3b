import pytest

pytest.register_assert_rewrite(
    "tests.teaching.lessons.claims", "tests.teaching.lessons.ensemble_claims"
)
