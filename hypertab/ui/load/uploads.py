"""The files that one visitor has added, each parsed once, and the study that they make."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import ValidationError

from hypertab.errors import InputError
from hypertab.io import Grid, Source, assign_roles, build_study, file_label, split_off_added
from hypertab.reading_options import ReadOptions
from hypertab.study import Study


@dataclass
class Uploads:
    sources: list[Source] = field(default_factory=list)
    options: ReadOptions = field(default_factory=ReadOptions)
    study: Study | None = None
    """The last reading that worked, which outlives a bad upload."""
    study_options: ReadOptions = field(default_factory=ReadOptions)
    problem: InputError | None = None
    """Why the files, as they are now, make no study."""
    refusals: list[str] = field(default_factory=list)
    replaced: list[str] = field(default_factory=list)
    roles: dict[Source, str] = field(default_factory=dict)
    newest: list[Source] = field(default_factory=list)
    unproven: list[Source] = field(default_factory=list)
    """Added since the last reading that worked."""
    batches: int = 0
    readings: int = 0

    def add(self, files: Iterable[tuple[str, bytes]]) -> None:
        self.batches += 1
        self.refusals, self.replaced, added = [], [], []
        for name, data in files:
            try:
                added.append(Source.from_bytes(name, data, f"upload {self.batches}"))
            except InputError as error:
                self.refusals.append(str(error))
        held = {(source.name, source.sha256) for source in self.sources}
        if all((source.name, source.sha256) in held for source in added):
            return
        # Files that come together with new ones of the same names are another study, unless one is unchanged.
        again = {(source.name, source.sha256) for source in added} & held
        corrects = len(added) == 1 or bool(again)
        outdated = [
            old
            for old in self.sources
            if (old.name, old.sha256) in again
            or (corrects and any(_is_new_version(new, old) for new in added))
        ]
        earlier = [source for source in self.sources if source not in outdated]
        self._read([*earlier, *added])
        failed = [source for source in earlier if source in self.unproven]
        if self.problem and failed and _makes_a_study([s for s in self.sources if s not in failed]):
            # The new files are the corrected ones.
            outdated += failed
            self._read([source for source in self.sources if source not in failed])
        self.replaced = [source.name for source in outdated if (source.name, source.sha256) not in again]
        self.newest = added
        self.unproven = [s for s in self.sources if s in self.unproven or s in added] if self.problem else []

    @property
    def joined_earlier_tables(self) -> bool:
        """The last upload put a table beside an earlier one, which the visitor may have meant to replace."""
        tables = [source for source, role in self.roles.items() if is_main_table(role)]
        return 0 < sum(source in self.newest for source in tables) < len(tables)

    def keep_only(self, sources: list[Source]) -> None:
        self.refusals, self.replaced, self.study = [], [], None
        self.newest = [source for source in self.newest if source in sources]
        self._read(sources)
        self.unproven = [source for source in self.unproven if source in sources and self.problem]

    def choose(self, **changes: Any) -> None:
        """A choice that breaks a reading which worked is explained and not kept."""
        self.refusals, self.replaced = [], []
        before, worked = self.options, self.problem is None
        self.options = before.model_copy(update=changes)
        self._build()
        if self.problem and worked:
            self.refusals, self.options, self.problem = [str(self.problem)], before, None
        if not self.problem:
            self.unproven = []
        if changes.keys() & {"roles", "added_tables"}:
            self._find_roles()

    def add_as_table(self, label: str, name: str | None = None) -> None:
        """Use a file as an added table, under its own name unless one is given. An empty name undoes that."""
        others = {file: held for file, held in self.options.added_tables.items() if file != label}
        stem = next(source.stem for source in self.sources if file_label(source, self.sources) == label)
        name = stem if name is None else name
        try:
            checked = ReadOptions(added_tables=others | ({label: name} if name.strip() else {}))
        except ValidationError as error:
            self.refusals = [str(error.errors()[0]["ctx"]["error"])]
            return
        self.choose(added_tables=checked.added_tables)

    def _read(self, sources: list[Source]) -> None:
        tables = self._tables()
        self.sources = sources
        held = {name: role for name, role in self.options.roles.items() if name in {s.name for s in sources}}
        labels = {file_label(source, sources) for source in sources}
        added = {label: name for label, name in self.options.added_tables.items() if label in labels}
        self.options = self.options.model_copy(update={"roles": held, "added_tables": added})
        self._find_roles()
        if self._tables() != tables:
            # Corrections were made for the earlier tables.
            unset = dict.fromkeys(("orientation", "units", "cutoff", "sheet", "id_column"))
            same_study = tables & self._tables()
            self.options = (
                self.options.model_copy(update=unset)
                if same_study
                else ReadOptions(roles=held, added_tables=added)
            )
        self._build()
        if self.problem and self.options != ReadOptions() and _makes_a_study(sources):
            self.refusals.append(f"The options were reset, because they no longer fit. {self.problem}")
            self.options = ReadOptions()
            self._build()

    def _find_roles(self) -> None:
        try:
            main, added = split_off_added(self.sources, self.options.added_tables)
            roles = assign_roles(main, (), ReadOptions(roles=self.options.roles))
            self.roles = {source: roles.of(source) for source in main}
            self.roles |= {source: f"added as {name}" for name, files in added.items() for source in files}
        except InputError:
            self.roles = {}

    def _tables(self) -> set[str]:
        return {source.sha256 for source, role in self.roles.items() if is_main_table(role)}

    def _build(self) -> None:
        self.readings += 1
        self.problem = None
        if self.sources:
            try:
                self.study = build_study(self.sources, options=self.options)
                self.study_options = self.options
            except InputError as error:
                self.problem = error.with_traceback(None)


def is_main_table(role: str) -> bool:
    return role.partition(",")[0] == "table"


def _makes_a_study(sources: list[Source]) -> bool:
    try:
        build_study(sources)
    except InputError:
        return False
    return True


def _is_new_version(new: Source, old: Source) -> bool:
    """Other studies' files often have the same name, but not the same rows."""
    if new.name != old.name:
        return False
    first, second = new.contents[0], old.contents[0]
    if not (isinstance(first, Grid) and isinstance(second, Grid)):
        return False
    pairs = [(first.column(0), second.column(0)), (first.header, second.header)]
    return all(2 * len(set(one) & set(other)) >= min(len(set(one)), len(set(other))) for one, other in pairs)
