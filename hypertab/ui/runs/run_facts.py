"""What a run's card says of it, from its small files alone."""

from contextlib import suppress

from hypertab.errors import InputError
from hypertab.evaluation.stats.metrics import METRICS
from hypertab.hosting.store import Run
from hypertab.hosting.workspace import Workspace
from hypertab.report.phrases import label
from hypertab.ui.runs.run_comparison import estimates_in
from hypertab.wording import count, listed


def run_facts(workspace: Workspace, run: Run) -> list[str]:
    """The score is the first model's, which was fixed in advance: the best of several is a little high."""
    facts = []
    with suppress(InputError):  # opening the run says what is wrong with it
        folder = workspace.folder(run.id)
        settings = folder.settings()
        facts = [f"Outcome: {settings.target}", listed(map(label, settings.models), 6)]
        if run.state == "finished":
            summary = folder.summary()
            model, estimate = next(iter(estimates_in(summary).items()))
            facts.insert(1, count(summary["samples"], "sample"))
            facts.append(f"{METRICS[summary['metric']].label} of {label(model)}: {estimate:.2f}")
    return facts
