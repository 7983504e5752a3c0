"""What a run that is still training has to show: the models whose folds are all done."""

from hypertab.design.dataset import Dataset
from hypertab.evaluation.fit_plan import main_keys
from hypertab.evaluation.run_results import Results
from hypertab.runs.fit_files import read_fit
from hypertab.runs.folder import RunFolder
from hypertab.runs.software import current_versions
from hypertab.settings import Settings


def models_done(folder: RunFolder, dataset: Dataset, settings: Settings) -> tuple[str, ...]:
    """Quick enough to ask several times a second."""
    lacking = {key.model for key in main_keys(dataset, settings) if not folder.fit_file(key).exists()}
    return tuple(model for model in settings.models if model not in lacking)


def partial_results(
    folder: RunFolder, dataset: Dataset, settings: Settings, models: tuple[str, ...]
) -> Results | None:
    """Their scores and votes are final. Tests are not, since they allow for the number of models."""
    done = settings.model_copy(update={"models": models})
    fits = {key: read_fit(folder.fit_file(key)) for key in main_keys(dataset, done)}
    failed = {key.model for key, fit in fits.items() if fit is None or not fit.scores}
    if not (worked := tuple(model for model in models if model not in failed)):
        return None
    kept = [fit for key, fit in fits.items() if fit and key.model in worked]
    return Results(dataset, done.model_copy(update={"models": worked}), kept, current_versions())
