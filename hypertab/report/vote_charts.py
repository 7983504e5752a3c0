"""Inside HyperTab: the votes of its target networks on held-out samples."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hypertab.design.outcome import to_own_units
from hypertab.evaluation.explain.votes import Ensemble, margins, merit, pushed_class
from hypertab.evaluation.run_results import Results
from hypertab.report import plots
from hypertab.report.blocks import Block, Chart, Note, Table
from hypertab.report.lettering import phrase
from hypertab.report.plots import GREY, Series, class_colour
from hypertab.report.taxon_charts import outcome_groups
from hypertab.report.taxon_names import figure_names
from hypertab.wording import count, readable_number

_HOLDS, _OTHER_KINDS = "#EE7733", "#88CCEE"
_OUTERMOST = "The outermost bars also hold all votes beyond them."


def introduction(results: Results, model: str) -> Note:
    sizes = sorted({each.votes.shape[1] for each in results.ensembles[model]})
    targets = sizes[0] if len(sizes) == 1 else f"{sizes[0]} to {sizes[-1]}"
    vote = (
        "estimates the outcome"
        if results.dataset.continuous
        else "casts a vote (a logit): zero is undecided between a class and its best rival"
    )
    blocks = results.dataset.blocks
    only_main = f" These are the networks of the {blocks[0].name}, before the other sources are added."
    return Note(
        f"HyperTab is {targets} small networks (target networks). Each sees only some features (its mask) "
        f"and {vote}. The prediction is their "
        f"average.{only_main * (len(blocks) > 1 and results.combines_sources)}"
    )


def source_name(results: Results, source: str) -> str:
    return results.dataset.names.get(source, source)


def sources_by_influence(results: Results, model: str) -> list[str]:
    """Every taxon that some network sees, those that push predictions hardest first."""
    influence: dict[str, float] = {}
    for ensemble in results.ensembles[model]:
        totals = np.bincount(
            ensemble.push_sources.ravel(), np.abs(ensemble.pushes).ravel(), len(ensemble.sources)
        )
        for source, total in zip(ensemble.sources, totals.tolist(), strict=True):
            influence[source] = influence.get(source, 0) + total
    return sorted(influence, key=lambda source: -influence[source])


def _vote_axis(results: Results, code: int, rival: str = "") -> str:
    classes = results.dataset.classes
    if not classes:
        return f"Estimate of {results.modelled_outcome}"
    return (
        f"← {classes[0]} · vote (logit) · {classes[1]} →"
        if len(classes) == 2
        else f"← {rival or 'its best rival'} · vote (logit) · {classes[code]} →"
    )


def by_class(results: Results, model: str, code: int) -> Chart:
    """The votes for one class, or the estimates of a number, by what the samples truly are."""
    ensembles, continuous = results.ensembles[model], results.dataset.continuous
    # Tuning may give each fold another number of networks, so the votes are pooled flat.
    rows = np.concatenate([np.repeat(each.rows, each.votes.shape[1]) for each in ensembles])
    votes = np.concatenate(
        [_votes(results, each, np.full(len(each.rows), code)).ravel() for each in ensembles]
    )
    series = [
        Series(f"Truly {name}", colour, votes[own]) for name, colour, own in outcome_groups(results, rows)
    ]
    # The broad networks vote tens of times louder than the rest, which would then fill a single bar.
    first, third = np.quantile(votes[:: 1 + len(votes) // 50_000], [0.25, 0.75])
    within = (first - 4 * (third - first), third + 4 * (third - first)) if third > first else None
    return Chart(
        "votes",
        "All votes, by what the sample truly is",
        plots.histograms(
            series, _vote_axis(results, code), "Share of votes", None if continuous else 0, within=within
        ),
        "Every network's vote on every held-out sample. The further apart the colours lie, the better single "
        f"networks tell the groups apart. {_OUTERMOST}",
    )


def _votes(results: Results, ensemble: Ensemble, codes: np.ndarray) -> np.ndarray:
    """(samples, targets): the estimates, or the votes for each sample's class in `codes`."""
    return ensemble.votes[..., 0] if results.dataset.continuous else margins(ensemble.votes, codes)


def _split(name: str, holding: np.ndarray, others: np.ndarray) -> list[Series]:
    return [
        Series("Others of the same kind", GREY, others),
        Series(phrase("Networks that see ", name), _HOLDS, holding),
    ]


def with_and_without(results: Results, model: str, source: str) -> tuple[np.ndarray, np.ndarray]:
    """The merit of the votes of the networks that see a taxon, and of the same votes with the taxon hidden.

    Other networks would not do for the comparison: they also differ in all their other taxa.
    """
    shown, hidden = [np.empty(0)], [np.empty(0)]
    for each in results.ensembles[model]:
        if source not in each.sources or each.hidden is None or each.merit_without is None:
            continue
        own = each.hidden[:, 1] == each.sources.index(source)
        votes = each.votes[each.probed][:, each.hidden[own, 0]]
        shown.append(merit(votes, results.dataset.y[each.rows[each.probed]]).ravel())
        hidden.append(each.merit_without[:, own].ravel())
    return np.concatenate(shown), np.concatenate(hidden)


def by_taxon(results: Results, model: str, source: str) -> list[Block]:
    """The votes of the networks whose mask holds a taxon, with it and without it."""
    (name,) = figure_names(results.dataset, [source])
    if results.ensembles[model][0].hidden is None:
        return _by_taxon_in_format_1(results, model, source)
    shown, hidden = with_and_without(results, model, source)
    if not shown.size:
        return [
            Note(
                f"Only the broad networks see {name}, as one among many taxa, so it shows in no single vote."
            )
        ]
    series = [
        Series(phrase("With ", name, " hidden"), GREY, hidden),
        Series(phrase("With ", name), _HOLDS, shown),
    ]
    return _compared(results, name, series, "with it hidden, the same networks")


def _by_taxon_in_format_1(results: Results, model: str, source: str) -> list[Block]:
    """Such a run holds only the votes as they were cast, so other networks of the same kind stand in."""
    holding, others, weights = [np.empty(0)], [np.empty(0)], [np.empty(0)]
    for ensemble in results.ensembles[model]:
        holds, kinds = ensemble.targets_holding(source), ensemble.kinds
        merits = merit(ensemble.votes, results.dataset.y[ensemble.rows])
        for kind in np.intersect1d(kinds[holds], kinds[~holds]):
            holding.append(merits[:, holds & (kinds == kind)].ravel())
            others.append(merits[:, ~holds & (kinds == kind)].ravel())
            weights.append(np.full(others[-1].size, holding[-1].size / others[-1].size))
    (name,) = figure_names(results.dataset, [source])
    if len(holding) == 1:
        return [Note(f"Networks of one kind all see {name}, or none does, so there is nothing to compare.")]
    rest, own = _split(name, np.concatenate(holding), np.concatenate(others))
    return _compared(
        results, name, [replace(rest, weights=np.concatenate(weights)), own], "others of the same kind"
    )


def _compared(results: Results, name: str, series: list[Series], rivals: str) -> list[Block]:
    continuous = results.dataset.continuous

    def record(votes: Series) -> str:
        if continuous:
            return (
                f"miss by {readable_number(np.average(np.abs(votes.values), weights=votes.weights))} on "
                "average"
            )
        right, mean = np.average([votes.values > 0, votes.values], axis=1, weights=votes.weights)
        return f"lean the right way in {right:.0%} of votes, by {mean:+.2f} on average"

    axis = (
        f"Error in {results.modelled_outcome}"
        if continuous
        else "← wrong · vote for the true class (logit) · right →"
    )
    better = "crowd closer to zero" if continuous else "lie further to the right"
    return [
        Note(f"The networks that see {name} {record(series[1])}; {rivals} {record(series[0])}."),
        Chart(
            "votes_by_taxon",
            f"Votes with and without {name}",
            plots.histograms(series, axis, "Share of votes", 0),
            f"If this feature carries a signal, the orange votes {better}. {_OUTERMOST}",
        ),
    ]


def by_sample(results: Results, model: str, row: int, source: str | None = None) -> list[Block]:
    """One sample's votes, split by a taxon if one is given, and what pushed them."""
    dataset = results.dataset
    ensemble, at = _find(results, model, row)
    predicted, code = ensemble.predicted[at], int(pushed_class(ensemble.predicted[[at]])[0])
    truth = dataset.labels(dataset.y[[row]])[0]
    if dataset.continuous:
        estimate = to_own_units(predicted, dataset.log_offset)
        call = (
            f"has {results.settings.target} {readable_number(truth)}, and was predicted at "
            f"{readable_number(float(estimate))}"
        )
        sides = {"Pushes lower": class_colour(0), "Pushes higher": class_colour(1)}
    else:
        call = (
            f"is {truth}, and was called {dataset.classes[predicted.argmax()]} with probability "
            f"{predicted.max():.0%}"
        )
        binary = len(dataset.classes) == 2
        away = (
            (f"Toward {dataset.classes[0]}", class_colour(0))
            if binary
            else (f"Away from {dataset.classes[code]}", GREY)
        )
        sides = dict([away, (f"Toward {dataset.classes[code]}", class_colour(code))])
    votes, rival = _against_runner_up(results, ensemble, at)
    pushes = ensemble.pushes[at]
    if source is None:
        series = [Series("", GREY, votes)]
    else:
        holds = ensemble.targets_holding(source)
        alike = np.isin(ensemble.kinds, ensemble.kinds[holds]) | ~holds.any()
        series = _split(figure_names(results.dataset, [source])[0], votes[holds], votes[~holds & alike])
        series.insert(0, Series("Networks of other kinds", _OTHER_KINDS, votes[~alike]))
    names = figure_names(dataset, pushing_sources(results, model, row))
    kinds = [list(sides)[int(push > 0)] for push in pushes]
    return [
        Note(f"{dataset.samples[row]} {call}, by networks that never saw it."),
        Chart(
            "pushes",
            "What pushed this prediction",
            plots.bars(names, pushes, kinds, sides, "Change in the average vote"),
            "Compared with an average training sample. A taxon pushes by being absent, too.",
        ),
        Chart(
            "sample_votes",
            "The votes on this sample",
            plots.histograms(
                series, _vote_axis(results, code, rival), "Networks", float(votes.mean()), shares=False
            ),
            "The dotted line is the average, which is the prediction. A wide spread means that the "
            "networks disagree.",
        ),
    ]


def _against_runner_up(results: Results, ensemble: Ensemble, at: int) -> tuple[np.ndarray, str]:
    """One sample's votes, all against the same class, so that their mean is the ensemble's log-odds."""
    if results.dataset.continuous:
        return ensemble.votes[at, :, 0], ""
    codes = pushed_class(ensemble.predicted)
    rivals = np.where(
        np.arange(ensemble.predicted.shape[1]) == codes[:, None], -1, ensemble.predicted
    ).argmax(axis=1)
    return margins(ensemble.votes, codes, rivals)[at], results.dataset.classes[rivals[at]]


def _find(results: Results, model: str, row: int) -> tuple[Ensemble, int]:
    ensemble = next(each for each in results.ensembles[model] if row in each.rows)
    return ensemble, int(np.flatnonzero(ensemble.rows == row)[0])


def network_count(results: Results, model: str, row: int) -> int:
    return _find(results, model, row)[0].votes.shape[1]


def pushing_sources(results: Results, model: str, row: int) -> list[str]:
    ensemble, at = _find(results, model, row)
    return [ensemble.sources[source] for source in ensemble.push_sources[at]]


def one_network(results: Results, model: str, row: int, target: int) -> list[Block]:
    """A target network of the fold that held `row` out: its vote on that sample, and its taxa."""
    ensemble, at = _find(results, model, row)
    code = int(pushed_class(ensemble.predicted[[at]])[0])
    votes, rival = _against_runner_up(results, ensemble, at)
    vote = votes[target]
    cast = (
        f"estimates {results.modelled_outcome} at {readable_number(vote)}"
        if results.dataset.continuous
        else f"votes {vote:+.2f} for {results.dataset.classes[code]} over {rival}"
    )
    names = sorted(source_name(results, source) for source in ensemble.sources_of(target))
    return [
        Note(
            f"On {results.dataset.samples[row]}, network {target + 1} {cast}. It sees "
            f"{count(len(names), 'feature')}."
        ),
        Table(
            f"What network {target + 1} sees",
            pd.DataFrame({"Feature": names}),
            "It knows nothing else of the sample.",
        ),
    ]
