import doctest

import pytest

from hypertab.models import registry
from hypertab.models.hypertab import estimator


@pytest.mark.parametrize("module", [registry, estimator])
def test_the_examples_run_as_written(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
