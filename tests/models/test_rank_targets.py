import numpy as np

from hypertab.models.hypertab.rank_targets import fit_rank_targets, learn_steps


def test_held_out_answers_are_those_of_a_fit_that_gives_the_subject_no_weight():
    rng = np.random.default_rng(0)
    X, goal = rng.normal(size=(30, 12)), rng.normal(size=(1, 30))
    subject = np.minimum(np.arange(30), 26)
    steps, masks = learn_steps(X), np.arange(12).reshape(3, 4)
    _, held_out = fit_rank_targets(steps, masks, goal, np.ones(30), subject)
    for left_out in (subject == 0, subject == 26):
        without, _ = fit_rank_targets(steps, masks, goal, np.where(left_out, 1e-12, 1), subject)
        np.testing.assert_allclose(
            held_out[:, left_out], without.outputs(X[left_out]).mean(axis=0), atol=1e-4
        )


def test_a_presence_column_has_a_step_only_where_no_other_column_repeats_it():
    amount = np.arange(16.0).clip(7) - 7
    X = np.column_stack([amount > 0, amount, np.arange(16) % 2, np.ones(16)])
    steps = learn_steps(X)
    assert set(steps.column) == {1, 2}
    assert steps.octiles[steps.column == 1].sum() == 7
