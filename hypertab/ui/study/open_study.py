"""One study: its files, how they are read and what the user chose. It changes only through this class."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from hashlib import sha256
from threading import Lock
from typing import Any

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from hypertab.design.name_hints import guess_outcome_column
from hypertab.errors import InputError, RunError
from hypertab.hosting.run_names import one_line, unused_name
from hypertab.hosting.study_shelf import SavedFile, SavedStudy
from hypertab.hosting.workspace import Workspace
from hypertab.io import AddedTableOffered, Source, assign_roles, build_study, file_label, split_off_added
from hypertab.reading_options import ReadOptions
from hypertab.settings import Settings
from hypertab.study import Study
from hypertab.ui.study.arrivals import Arrival, is_main_table, judge
from hypertab.wording import count, listed

# What no longer holds once a choice changes.
_DEPENDENTS = {
    "target": ("task", "classes", "positive", "outcome_scale"),
    "classes": ("task", "positive", "outcome_scale"),
    "task": ("positive", "outcome_scale"),
    "study": ("borrow_for",),
}
_OF_ONE_TABLE = ("orientation", "units", "cutoff", "sheet", "id_column")
_NAME_LENGTH = 70


@dataclass(frozen=True)
class Reading:
    """What the files make, with the options in force."""

    study: Study | None = None
    problem: InputError | None = None


@dataclass(eq=False)
class OpenStudy:
    workspace: Workspace
    id: str
    saved: SavedStudy = field(default_factory=SavedStudy)
    on_disk: SavedStudy | None = None
    refusals: list[str] = field(default_factory=list)
    """Of the last change to the files or their reading, as are the `notices`."""
    notices: list[str] = field(default_factory=list)
    _parsed: dict[SavedFile, Source] = field(default_factory=dict)
    _unsaved: dict[str, bytes] = field(default_factory=dict)
    _reading: Reading | None = None
    _saving: Lock = field(default_factory=Lock)
    """A quick second click starts the page again while it still runs."""
    _roles: tuple[object, dict[Source, str]] | None = None

    @classmethod
    def new(cls, workspace: Workspace) -> "OpenStudy":
        return cls(workspace, workspace.shelf.new_id())

    @classmethod
    def from_shelf(cls, workspace: Workspace, study_id: str) -> "OpenStudy":
        """Its files are read only once a page needs them."""
        saved = workspace.shelf.read(study_id)
        workspace.shelf.mark_used(study_id)
        return cls(workspace, study_id, saved, saved.model_copy(deep=True))

    def save(self) -> None:
        with self._saving:
            if self.saved != self.on_disk and not (self.is_empty and self.on_disk is None):
                saved, unsaved = self.saved.model_copy(deep=True), dict(self._unsaved)
                self.workspace.shelf.save(self.id, saved, unsaved)
                self.on_disk = saved
                for written in unsaved:
                    del self._unsaved[written]

    def changed_elsewhere(self) -> bool:
        """Raises InputError if it was deleted."""
        with self._saving:
            return self.on_disk is not None and self.workspace.shelf.read(self.id) != self.on_disk

    @property
    def without_files(self) -> bool:
        """It was taken from a run that kept only its data."""
        return (self.workspace.shelf.path(self.id) / "dataset").exists()

    @property
    def is_empty(self) -> bool:
        return not (self.saved.files or self.saved.waiting or self.without_files)

    @property
    def is_trained(self) -> bool:
        """Its last run was made of the files and choices as they are now."""
        return bool(self.saved.runs) and self.saved.trained == self._mark()

    def note_run(self, run_id: str) -> None:
        self.saved.runs = [*(other for other in self.saved.runs if other != run_id), run_id]
        self.saved.trained = self._mark()

    def _mark(self) -> str:
        deciding = self.saved.model_dump(include={"files", "reading", "choices"})
        return sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()

    @property
    def choices(self) -> dict[str, Any]:
        """The fields of Settings that the user has chosen."""
        return {name: _typed(name).validate_python(value) for name, value in self.saved.choices.items()}

    def choose(self, name: str, value: Any) -> None:
        """None leaves it to be chosen automatically."""
        outdated = (name, *_DEPENDENTS.get(name, ()))
        kept = {other: held for other, held in self.saved.choices.items() if other not in outdated}
        self.saved.choices = kept | ({} if value is None else {name: to_jsonable_python(value)})

    def outcome(self) -> str | None:
        """The one chosen. Until then the likeliest column is taken, and then stays as files are added."""
        if "target" not in self.saved.choices and (study := self.reading.study):
            self.choose("target", guess_outcome_column(study.columns))
        return self.saved.choices.get("target")

    @property
    def options(self) -> ReadOptions:
        return ReadOptions(**self.saved.reading)

    @property
    def sources(self) -> list[Source]:
        return self._sources(self.saved.files)

    @property
    def roles(self) -> dict[Source, str]:
        key = (list(self.saved.files), self.options.roles, self.options.added_tables)
        if self._roles is None or self._roles[0] != key:
            self._roles = key, _roles(self.sources, self.options)
        return self._roles[1]

    @property
    def reading(self) -> Reading:
        self._reading = self._reading or self._read(self.options)
        return self._reading

    def read_as(self, **changes: Any) -> None:
        """A change that breaks a reading which worked is explained and not kept."""
        self.refusals, self.notices = [], []
        try:
            options = ReadOptions(**dict(self.options) | changes)
        except ValidationError as error:
            self.refusals = [str(error.errors()[0]["ctx"]["error"])]
            return
        tried = self._read(options)
        if tried.problem and not self.reading.problem:
            self.refusals = [str(tried.problem)]
        else:
            self._keep(options, tried)

    def add_as_table(self, label: str, name: str | None = None) -> None:
        """Use a file as an added table, under its own name unless one is given. An empty name undoes that."""
        others = {file: held for file, held in self.options.added_tables.items() if file != label}
        stem = next(source.stem for source in self.sources if file_label(source, self.sources) == label)
        name = stem if name is None else name
        self.read_as(added_tables=others | ({label: name} if name.strip() else {}))

    def upload(self, files: Sequence[tuple[str, bytes]], replacing: SavedFile | None = None) -> None:
        """Take the files in if it is plain what they are for. Otherwise they wait for an answer."""
        self.refusals, self.notices, new = [], [], []
        self.saved.uploads += 1
        try:
            self.workspace.check_room_for(sum(len(data) for _, data in files))
        except (InputError, RunError) as error:
            self.refusals, files = [str(error)], []
        for name, data in files:
            try:
                source = Source.from_bytes(name, data, f"upload {self.saved.uploads}")
            except InputError as error:
                self.refusals.append(str(error))
                continue
            new.append(SavedFile(name=name, sha256=source.sha256, folder=source.folder))
            self._parsed[new[-1]], self._unsaved[source.sha256] = source, data
        if not new:
            return
        self.saved.waiting, self.saved.replacing = [*self.saved.waiting, *dict.fromkeys(new)], replacing
        arrival, outdated = self.arrival(), self._sources([replacing] if replacing else [])
        others = [source for source in self.sources if source not in (*arrival.corrected, *outdated)]
        # IDs such as S1 would join another study's table to these labels, or hand it these choices.
        had_table = bool(outdated or arrival.rivals or self.saved.outlived_table)
        might_mix = arrival.brings_table and had_table and bool(others or self.saved.choices)
        if not (self.without_files or might_mix or (arrival.rivals and not outdated)):
            self.accept(replace_rivals=bool(outdated))

    def arrival(self) -> Arrival:
        """What the waiting files have to do with the study's."""
        new, old = self._sources(self.saved.waiting), self.sources
        roles = _roles([*old, *new], self.options) | self.roles
        found = judge(new, old, roles, bool(old and self.reading.problem))
        return replace(found, rivals=self._sources([self.saved.replacing])) if self.saved.replacing else found

    def accept(self, replace_rivals: bool) -> None:
        """Use the waiting files in this study."""
        arrival, tables = self.arrival(), self._tables()
        held = {(file.name, file.sha256) for file in self.saved.files}
        again = {(file.name, file.sha256) for file in self.saved.waiting} & held
        outdated = [*arrival.corrected, *(arrival.rivals if replace_rivals else ())]
        new = [file for file in self.saved.waiting if (file.name, file.sha256) not in again]
        gone = [
            file
            for file in self.saved.files
            if self._parsed[file] in outdated and (file.name, file.sha256) not in again
        ]
        self._use([*(file for file in self.saved.files if file not in gone), *new], gone, new)
        if gone:
            self.notices.append(f"The new upload replaced {listed(file.name for file in gone)}.")
        if arrival.brings_table and tables and not isinstance(self.reading.problem, AddedTableOffered):
            self._start_afresh(merged=tables < self._tables())
        self.saved.outlived_table &= not self._tables()

    def split_off(self) -> "OpenStudy":
        """A new study of the waiting files alone. This one stays as it was."""
        fresh, files = OpenStudy.new(self.workspace), self.saved.waiting
        fresh.saved.uploads = self.saved.uploads
        fresh._parsed = dict(zip(files, self._sources(files), strict=True))
        fresh._unsaved = {file.sha256: self._bytes(file) for file in files}
        fresh._use(files)
        self.discard_waiting()
        return fresh

    def discard_waiting(self) -> None:
        self.saved.waiting, self.saved.replacing = [], None
        self._parsed = {file: source for file, source in self._parsed.items() if file in self.saved.files}

    def remove(self, file: SavedFile) -> None:
        self.refusals, self.notices, had_table = [], [], bool(self._tables())
        self._use([other for other in self.saved.files if other != file])
        self.saved.outlived_table |= had_table and not self._tables()
        if not self.saved.files:
            self.saved = SavedStudy(uploads=self.saved.uploads)

    def _use(
        self, files: Sequence[SavedFile], gone: Sequence[SavedFile] = (), new: Sequence[SavedFile] = ()
    ) -> None:
        """A file that takes another's place also takes the role that the user gave it."""
        self.saved.files = list(files)
        self.discard_waiting()
        heirs = {gone[0].name: new[0].name} if len(gone) == len(new) == 1 else {}
        labels = {file_label(source, self.sources) for source in self.sources} | {file.name for file in files}
        by_file = {
            option: {
                heir: value
                for name, value in getattr(self.options, option).items()
                if (heir := heirs.get(name, name)) in labels
            }
            for option in ("roles", "added_tables")
        }
        reading = self._read(options := self.options.model_copy(update=by_file))
        if reading.problem and options != ReadOptions() and (plain := self._read(ReadOptions())).study:
            self.notices.append(f"The corrections were reset, because they no longer fit. {reading.problem}")
            options, reading = ReadOptions(), plain
        self._keep(options, reading)

    def _keep(self, options: ReadOptions, reading: Reading) -> None:
        self.saved.reading, self._reading = options.model_dump(mode="json", exclude_defaults=True), reading
        if self.saved.files:
            tables = [source for source, role in self.roles.items() if is_main_table(role)] or self.sources
            name = one_line(tables[0].name)[:_NAME_LENGTH]
            name += f" and {count(len(tables) - 1, 'more file')}" * (len(tables) > 1)
            others = {each.saved.name for each in self.workspace.shelf.studies() if each.id != self.id}
            if name in others and reading.study:  # many studies' tables have the same name
                name += f" of {count(len(reading.study.table), 'sample')}"
            self.saved.name = unused_name(name, others)

    def _start_afresh(self, merged: bool) -> None:
        """What was said of one table, such as its units or that each sample stands alone, need not hold."""
        corrected, remark = self.saved.reading.keys() & set(_OF_ONE_TABLE), self.saved.remark
        self.saved.remark = remark if merged else ""
        if corrected or remark:
            options = self.options.model_copy(update=dict.fromkeys(_OF_ONE_TABLE))
            self._keep(options, self._read(options))
        if corrected:
            self.notices.append("The corrections were made for another table, so they start afresh.")
        if merged and self.saved.choices.keys() - {"target"}:
            self.saved.choices = {name: held for name, held in self.saved.choices.items() if name == "target"}
            self.notices.append("The study has other samples now, so its choices start afresh.")

    def _tables(self) -> set[str]:
        return {source.sha256 for source, role in self.roles.items() if is_main_table(role)}

    def _bytes(self, file: SavedFile) -> bytes:
        path = self.workspace.shelf.path(self.id) / "files" / file.sha256
        try:
            return self._unsaved.get(file.sha256) or path.read_bytes()
        except OSError as error:
            raise InputError(f"The stored copy of {file.name} is missing. Start a new study.") from error

    def _sources(self, files: Sequence[SavedFile]) -> list[Source]:
        for file in files:
            if file not in self._parsed:
                self._parsed[file] = Source.from_bytes(file.name, self._bytes(file), file.folder)
        return [self._parsed[file] for file in files]

    def _read(self, options: ReadOptions) -> Reading:
        if self.is_empty:
            return Reading()
        try:
            study = self._stored_study() if self.without_files else build_study(self.sources, options=options)
        except InputError as error:
            return Reading(problem=error.with_traceback(None))
        remark = self.saved.remark
        return Reading(replace(study, warnings=(remark, *study.warnings)) if remark else study)

    def _stored_study(self) -> Study:
        from hypertab.runs.folder import RunFolder
        from hypertab.runs.stored_study import study_in

        run = RunFolder(self.workspace.shelf.path(self.id))
        return study_in(run.dataset(), run.settings())


@cache
def _typed(setting: str) -> TypeAdapter[Any]:
    """Without its limits, since a choice may be on its way, as when no model is ticked."""
    return TypeAdapter(Settings.__annotations__[setting])


def _roles(sources: Sequence[Source], options: ReadOptions) -> dict[Source, str]:
    try:
        main, added = split_off_added(sources, options.added_tables)
        found = assign_roles(main, (), ReadOptions(roles=options.roles))
    except InputError:
        return {}
    roles = {source: found.of(source) for source in main}
    return roles | {source: f"added as {name}" for name, files in added.items() for source in files}
