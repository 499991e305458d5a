"""The reference programs at size `cpu`, for `make test-large`: Theano takes minutes on them."""

import frameworks
import programs
import pytest
import workloads


@pytest.mark.parametrize("name", workloads.REFERENCE_PROGRAMS)
def test_three_steps_match_theano(name):
    results = programs.first_steps(frameworks.CrotonOnTheano(), name, "cpu")
    assert results.keys() == programs.reference(name, "cpu").keys()
    programs.assert_matches_theano(results, name, "cpu")
