import numpy as np
import pytest
from scipy.special import expit

from hypertab.models.temperature import fit_temperature


def test_the_true_scale_and_centre_are_recovered():
    rng = np.random.default_rng(0)
    true = rng.normal(0, 2, 5000)
    codes = (rng.random(5000) < expit(true)).astype(int)
    factor, shift = fit_temperature(np.column_stack([0 * true, 4 * true + 8]), codes)
    assert factor == pytest.approx(0.25, rel=0.1)
    assert shift[1] - shift[0] == pytest.approx(-2, rel=0.1)


def test_the_factor_is_small_but_positive_for_wrong_logits_and_finite_for_perfect_ones():
    codes = np.arange(40) % 2
    perfect = np.eye(2)[codes]
    assert 0 < fit_temperature(-perfect, codes)[0] < 0.2
    assert 3 < fit_temperature(perfect, codes)[0] < 10
    assert fit_temperature(perfect, codes, most=2)[0] == 2
