"""What the notebook, the command line and the app all call."""

import shutil
import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd
from plotly.graph_objects import Figure

from hypertab.design.selection import selected
from hypertab.design.statement import design_lines
from hypertab.errors import InputError
from hypertab.evaluation.new_sample_scores import Prediction
from hypertab.evaluation.run_results import Results
from hypertab.io import load_study, with_added_tables
from hypertab.report.html import notebook_html
from hypertab.report.sections import named_figures
from hypertab.runs.engine import Progress, execute
from hypertab.runs.exports import result_table
from hypertab.runs.folder import RunFolder
from hypertab.runs.new_samples import predict_study, reading_for
from hypertab.runs.start import Input, repeat_run, start_run
from hypertab.settings import Settings
from hypertab.study import Study

Inputs: TypeAlias = Input | str | Sequence[Input | str] | None


class Run:
    """A finished comparison, from `evaluate` or `load_run`. It shows itself in a notebook.

    Attributes
    ----------
    verdict : list of str
        What the run found, in sentences; the answer comes first.
    design : dict of str
        Which samples, outcome, groups and confounders it used.
    scores, predictions, importance, differential : DataFrame
        With the columns of the CSV files of these names. `differential` is None without read counts.
    table1, flow, subgroups, panel : DataFrame
        Likewise. The last two are None unless `evaluate` was given the option of that name.
    figures : dict of plotly Figure
        The report's figures, by names such as "scores", "roc" and "importance".
    path : Path
        Its folder. Without `out`, that lasts only as long as this object; see `save`.
    """

    def __init__(
        self, folder: RunFolder, results: Results, scratch: TemporaryDirectory[str] | None = None
    ) -> None:
        self.folder, self.results, self._scratch = folder, results, scratch

    @property
    def path(self) -> Path:
        return self.folder.path

    @property
    def verdict(self) -> list[str]:
        return self.folder.summary()["verdict"]

    @property
    def design(self) -> dict[str, str]:
        return design_lines(self.results.dataset, self.results.settings)

    @property
    def scores(self) -> pd.DataFrame:
        return self._table("scores.csv")

    @property
    def predictions(self) -> pd.DataFrame:
        return self._table("predictions.csv")

    @property
    def importance(self) -> pd.DataFrame:
        if self.folder.by_other_software and (stored := self.path / "importance.csv").exists():
            # How taxa are judged may have changed since, and a finished run does not.
            return pd.read_csv(
                stored, dtype={"feature": str, "name": str}, keep_default_na=False, na_values=""
            )
        return self._table("importance.csv")

    @property
    def differential(self) -> pd.DataFrame | None:
        return self._table("differential.csv")

    @property
    def table1(self) -> pd.DataFrame:
        return self._table("table1.csv")

    @property
    def flow(self) -> pd.DataFrame:
        return self._table("flow.csv")

    @property
    def subgroups(self) -> pd.DataFrame | None:
        return self._table("subgroups.csv")

    @property
    def panel(self) -> pd.DataFrame | None:
        return self._table("panel.csv")

    def _table(self, name: str) -> pd.DataFrame | None:
        table = result_table(self.results, name)
        return None if table is None else table.copy()

    @cached_property
    def figures(self) -> dict[str, Figure]:
        return named_figures(self.results)

    def predict(
        self, table: Inputs | Study, metadata: Inputs = None, *, model: str | None = None, **options: Any
    ) -> pd.DataFrame:
        """Predict new samples, with the checks of `hypertab predict`.

        Parameters
        ----------
        table, metadata : DataFrame, path or list of them
            As for `evaluate`. Metadata is needed only if the models were given covariates.
        model : str, optional
            One of the run's models; by default its first.
        **options
            The options of `hypertab predict`, such as ``keep`` or ``repair_ids``. With
            ``specificity=0.9``, the run's cut-off for it makes the calls, and is in a column ``cut_off``.

        Returns
        -------
        DataFrame
            ``sample_id``, ``prediction`` and ``p_<class>``, as in the command's file. What it would
            print as a caution is issued as a UserWarning.

        Raises
        ------
        InputError
            If the new table is too unlike the training table for a prediction to mean anything.
        """
        prediction = predict_new(self.folder, table, metadata, model, options)
        for caution in prediction.warnings:
            warnings.warn(caution, stacklevel=2)
        return prediction.table

    def save(self, path: str | PathLike[str]) -> Path:
        """Copy the run to a new folder, for `load_run` or the command line.

        Parameters
        ----------
        path : path
            A folder that does not exist yet.

        Returns
        -------
        Path
            That folder.
        """
        if Path(path).exists():
            raise InputError(f"{path} exists already. Name a new folder for the run.")
        return Path(shutil.copytree(self.path, path))

    def __repr__(self) -> str:
        return "\n".join(self.verdict)

    def _repr_html_(self) -> str:
        return notebook_html(self.results)


def evaluate(
    table: Inputs | Study = None,
    metadata: Inputs = None,
    *,
    out: str | PathLike[str] | None = None,
    settings: str | PathLike[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    figures: bool = False,
    on_start: Callable[[RunFolder], None] = lambda folder: None,
    on_progress: Callable[[Progress], None] = lambda progress: None,
    **options: Any,
) -> Run:
    """Compare the models on held-out samples: can the table predict the outcome, and through which taxa?

    Parameters
    ----------
    table : DataFrame, path, list of them, or Study
        Samples x features, indexed by sample ID; or files in any supported format, with any taxonomy.
    metadata : DataFrame, Series, path or list of them, optional
        Indexed by sample ID, and joined to the table by it.
    out : path, optional
        The folder to keep the run in. Given again, the run is resumed.
    settings : path, optional
        The settings.json of a run to repeat, in place of `options`.
    jobs : int, optional
        Processes; by default as many as cores and memory allow. The results do not depend on it.
    scheduler : str, optional
        The address of a Dask scheduler to run the fits on.
    figures : bool, default=False
        Also write each figure to ``figures/`` in the run's folder, as SVG, PDF and PNG. It is no setting,
        so it can be added to a finished run.
    on_start, on_progress : callable, optional
        Called with the run's folder once its design is settled, and with a `Progress` after each fit.
    **options
        The options of `hypertab evaluate`, with underscores for hyphens: ``target`` (required),
        ``models``, ``keep``, ``classes``, ``group``, ``repeats``, ``rank`` and so on. A repeated or
        comma-separated option takes a list, and ``classes`` also a dict. ``add_table`` takes a dict
        from a name to a DataFrame or path.

    Returns
    -------
    Run

    Raises
    ------
    InputError
        Before any training, with the cause and the cure.

    Examples
    --------
    >>> from hypertab.simulation import simulate_study
    >>> made = simulate_study(60, effect=2)
    >>> run = evaluate(made.counts, made.metadata, target="diagnosis", models=["ridge"], repeats=1)
    >>> len(run.scores)
    5
    """
    given = [name for name, value in options.items() if value is not None]
    if settings is not None and given:
        raise InputError(
            f"--settings repeats a run as it was, so leave out {', '.join(given)}, or edit a copy "
            "of the file."
        )
    tables, options = _with_added(table, options)
    if settings is None and not (tables and "target" in given):
        raise InputError("Name the table, and the column to predict (--target).")
    if jobs is not None and jobs < 1:
        raise InputError(f"The number of processes cannot be {jobs}. Give 1 or more, or leave it out.")
    scratch = None if out else TemporaryDirectory(prefix="hypertab-", ignore_cleanup_errors=True)
    path = Path(scratch.name if scratch else out or "").absolute()
    if settings is None:
        folder = start_run(tables, _as_list(metadata), Settings.from_options(options), path)
    else:
        folder = repeat_run(Path(settings), tables, _as_list(metadata), path)
    on_start(folder)
    run = Run(folder, execute(folder, jobs, scheduler, on_progress), scratch)
    if figures:
        from hypertab.runs.figure_files import write_figures

        write_figures(folder, run.results)
    return run


def load_run(path: str | PathLike[str]) -> Run:
    """Open a finished run, of this version or any earlier one. Nothing in its folder is changed.

    Parameters
    ----------
    path : path
        The folder that `evaluate`, the command line or the app wrote.

    Returns
    -------
    Run
    """
    folder = RunFolder(Path(path).absolute())
    folder.check_finished()
    return Run(folder, folder.results())


def predict_new(
    folder: RunFolder, table: Inputs | Study, metadata: Inputs, model: str | None, options: dict[str, Any]
) -> Prediction:
    folder.check_finished()
    trained = folder.settings()
    usual = reading_for(folder.dataset(), trained).model_dump(exclude_defaults=True)
    tables, options = _with_added(table, options)
    given = {name: value for name, value in options.items() if value is not None}
    new = Settings.from_options(usual | {"target": ""} | given)
    if unused := new.model_fields_set - {"reading", "target", "classes", "keep", "leave_out", "specificity"}:
        raise InputError(f"{min(unused)} was settled when the models were trained. Leave it out.")
    if not isinstance(tables, Study):
        columns = trained.named_columns + new.named_columns
        tables = load_study(tables, _as_list(metadata), new.reading, columns)
    specificity = new.specificity if "specificity" in given else None
    study = selected(tables, new.keep, new.leave_out)
    return predict_study(folder, study, model, new.target, new.classes, specificity)


def _with_added(table: Inputs | Study, options: dict[str, Any]) -> tuple[list[Input] | Study, dict[str, Any]]:
    """Put the files of `add_table` among the tables, and say in the options which they are."""
    others = {name: value for name, value in options.items() if name != "add_table"}
    if isinstance(table, Study) and options.get("add_table"):
        raise InputError("A Study is read already. Give its added tables to `load_study`.")
    if isinstance(table, Study):
        return table, others
    tables, added = with_added_tables(_as_list(table), options.get("add_table") or {})
    return _as_list(tables), others | ({"added_tables": added} if added else {})


def _as_list(inputs: Inputs) -> list[Input]:
    several = inputs if isinstance(inputs, list | tuple) else [] if inputs is None else [inputs]
    if strangers := [
        each for each in several if not isinstance(each, str | PathLike | pd.DataFrame | pd.Series)
    ]:
        raise InputError(
            f"Give a DataFrame indexed by sample ID, or a path, not a {type(strangers[0]).__name__}."
        )
    return [Path(each) if isinstance(each, str | PathLike) else each for each in several]
