"""Which samples, which outcome, which subjects and which covariates -> a Dataset."""
