"""Several sources for one prediction: the taxa, added tables and covariates."""
