"""The further models that a run can add: the lasso and five neural networks."""
