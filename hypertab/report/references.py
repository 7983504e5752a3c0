"""The works that a methods text can cite, by the form that it cites them in."""

REFERENCES = {
    "Akiba et al., 2019": "Optuna: a next-generation hyperparameter optimization framework. KDD, 2623-2631.",
    "Benjamini and Hochberg, 1995": "Controlling the false discovery rate. J. R. Stat. Soc. B 57, 289-300.",
    "Breiman, 2001": "Random forests. Machine Learning 45, 5-32.",
    "Chen and Guestrin, 2016": "XGBoost: a scalable tree boosting system. KDD, 785-794.",
    "DeLong et al., 1988": (
        "Comparing the areas under two or more correlated receiver operating characteristic curves: a "
        "nonparametric approach. Biometrics 44, 837-845."
    ),
    "Holm, 1979": "A simple sequentially rejective multiple test procedure. Scand. J. Stat. 6, 65-70.",
    "Lin and Peddada, 2020": (
        "Analysis of compositions of microbiomes with bias correction. Nature Communications 11, 3514."
    ),
    "Nadeau and Bengio, 2003": "Inference for the generalization error. Machine Learning 52, 239-281.",
    "Popov et al., 2020": "Neural oblivious decision ensembles for deep learning on tabular data. ICLR.",
    "Vickers and Elkin, 2006": (
        "Decision curve analysis: a novel method for evaluating prediction models. Medical Decision Making "
        "26, 565-574."
    ),
    "Westfall and Young, 1993": "Resampling-Based Multiple Testing. Wiley.",
    "Wilson, 1927": (
        "Probable inference, the law of succession, and statistical inference. J. Am. Stat. Assoc. "
        "22, 209-212."
    ),
    "Wydmański et al., 2023": "HyperTab: hypernetwork approach for deep learning on small tabular datasets.",
}


def cited_in(text: str) -> list[str]:
    return [f"{citation}. {work}" for citation, work in REFERENCES.items() if citation in text]
