"""LEfSe's layout: samples in columns under rows of metadata, of which any, or none, may hold the IDs."""

from hypertab.io.draft import Draft, repeated
from hypertab.io.infer import name_clues as names


def is_class_line(corner: str, cells: list[str]) -> bool:
    if not repeated(cells) or names.is_id_heading(corner) or names.may_be_feature(corner) or corner.isdigit():
        return False
    return 2 * len(set(cells)) <= len(cells) or names.is_metadata(corner)


def find_sample_ids(draft: Draft, corner: str, chosen: str | None) -> None:
    """Where the first line is a class and not the IDs, make it metadata and look for the IDs below it."""
    if names.key(corner) in names.SAMPLE_ID and chosen not in draft.fields:
        return
    id_row = chosen if chosen in draft.fields else None
    id_row = id_row or next((name for name in draft.fields if names.key(name) in names.SAMPLE_ID), None)
    if id_row is None and repeated(draft.samples):
        id_row = next((name for name in draft.fields if names.is_id_heading(name)), None)
    if id_row not in (None, chosen) and repeated(draft.fields[id_row]) and not repeated(draft.samples):
        return
    if id_row is None:
        if not is_class_line(corner, draft.samples):
            return
        distinct = [name for name, cells in draft.fields.items() if all(cells) and not repeated(cells)]
        id_row = next((name for name in distinct if names.key(name).endswith(("id", "name"))), None)
    draft.format = "LEfSe"
    draft.fields = {corner or "class": draft.samples} | draft.fields
    if id_row is None:
        draft.samples = [f"column_{number}" for number in range(1, len(draft.samples) + 1)]
        draft.notes.append(f"{draft.name} has no row of sample IDs, so its columns were numbered.")
    else:
        # A row such as subject_id still says which samples belong together.
        is_only_id = names.is_id_heading(id_row)
        draft.samples = draft.fields.pop(id_row) if is_only_id else draft.fields[id_row]
