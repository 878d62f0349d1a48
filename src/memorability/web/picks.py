"""The records of a pick: the thumbnails, the teaser or the sequence that a page shows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from xxhash import xxh3_64_hexdigest

from memorability.editing.analysis.segments import Segment, group_by_shot
from memorability.scoring.records import Window
from memorability.web.comparison import FileChoices, SequenceChoices, ShotChoice

SEQUENCE_PICK_NAME = "sequence"

type PickKind = Literal["thumbnails", "teaser", "sequence"]


class PickSource(NamedTuple):
    """One video of a pick, with the choices that apply to it."""

    number: int
    file_name: str
    upload_path: Path
    entry_path: Path
    choices: FileChoices


class PickRequest(NamedTuple):
    """All that a pick depends on. `sequence` applies only to that kind."""

    kind: PickKind
    sources: Sequence[PickSource]
    model_label: str
    sequence: SequenceChoices = SequenceChoices()

    @property
    def name(self) -> str:
        """Identifies the pick in its comparison, whatever the choices."""
        if self.kind == "sequence":
            return SEQUENCE_PICK_NAME
        return f"{self.sources[0].number}-{self.kind}"

    @property
    def fingerprint(self) -> str:
        """Changes with each choice that affects the result, and with no other."""
        inputs: list[object] = [self.model_label, self.sequence]
        for source in self.sources:
            choices = source.choices
            inputs += [source.number, sorted(choices.shots.items())]
            if self.kind != "sequence":
                amount = choices.seconds if self.kind == "teaser" else choices.count
                inputs += [float(amount or 0), choices.aspect, choices.graphics]
        return xxh3_64_hexdigest(msgspec.json.encode(inputs))


class PickItem(Struct):
    """One thumbnail, or one clip of a teaser or a sequence."""

    number: int  # of its file
    shot: int
    start_s: float
    end_s: float
    file_name: str = ""  # a thumbnail's JPEG


class PickResult(Struct):
    """The description of a finished pick, which is stored beside its files."""

    file_name: str  # the MP4, or the archive of thumbnails
    items: list[PickItem]
    warning: str
    export_names: list[str] = []


def list_choosable_shots(windows: Sequence[Window]) -> dict[str, Segment]:
    """Return the shots that have a score, by their key in `FileChoices.shots`."""
    scored_windows = (window for window in windows if window.value is not None)
    shots = map(Segment.from_windows, group_by_shot(scored_windows))
    return {f"{shot.start_s}-{shot.end_s}": shot for shot in shots}


def list_chosen_shots(
    windows: Sequence[Window], choices: FileChoices, choice: ShotChoice
) -> list[Segment]:
    shots = list_choosable_shots(windows)
    return [shot for key, shot in shots.items() if choices.shots.get(key) == choice]
