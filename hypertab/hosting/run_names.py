"""What a run is called until its owner renames it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypertab.design.dataset import Dataset
    from hypertab.settings import Settings

NAME_LENGTH = 120


def one_line(text: str) -> str:
    """Without control characters, which would act on the terminal that lists the runs."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())


def unused_name(name: str, taken: set[str]) -> str:
    candidates = (name, *(f"{name} ({number})" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def default_name(dataset: "Dataset", settings: "Settings", study: str) -> str:
    from hypertab.design.statement import study_noun

    studies, noun = len(set(dataset.studies)), study_noun(settings)
    where = f" in {study}" if study else ""
    if settings.borrow_for is not None:
        others = "the other" if studies == 2 else f"{studies - 1} others"
        where = f" in {settings.borrow_for}, borrowing from {others}"
    elif studies:
        where = f" across {studies} studies" if noun == "study" else f"{where}, leaving out each {noun}"
    return one_line(f"{settings.target}{where}")[: NAME_LENGTH - 10]
