"""The public call `create_study`, which writes a study directory."""

import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from memorability.config import Config, Device
from memorability.editing.analysis.compare import ANALYSIS_TIMEOUT_S
from memorability.errors import DataError, Parameter, UsageError
from memorability.progress import format_count, logger
from memorability.scoring.task import ScoringTask
from memorability.storage.atomic import write_atomically
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath
from memorability.study.consent import read_consent
from memorability.study.database import convert_database_errors, create_database
from memorability.study.design import (
    GamePlan,
    ItemSupply,
    StudyDesign,
    check_design,
    plan_full_game,
    plan_game,
)
from memorability.study.item_preparation import ItemPreparer, PreparedItems
from memorability.study.manifest import StudyItem, StudyManifest, write_manifest
from memorability.study.practice import write_practice_items
from memorability.study.recruiters import check_completion_url
from memorability.study.sequences import generate_sequences
from memorability.study.source_files import MediaPaths, list_source_files
from memorability.study.study import Study

_MAX_PLANNED_TRIALS = 5_000_000
_MAX_LISTED_LOOK_ALIKES = 3


def create_study(
    sources: MediaPaths,
    output_directory: StrPath,
    *,
    fillers: MediaPaths = (),
    shots: bool = False,
    responses_per_item: int = 80,
    duration_minutes: float = 10,
    item_seconds: float = 3,
    gap_seconds: float = 0.5,
    lags: tuple[int, int] = (9, 200),
    long_term: bool = False,
    allow_look_alikes: bool = False,
    consent: StrPath | None = None,
    encoding: str | None = None,
    completion_url: str | None = None,
    long_term_completion_url: str | None = None,
    seed: int = 0,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Study:
    """Encode media as the items of a memory game, and write a balanced sequence for each person.

    With too few items for `duration_minutes`, the game is shorter, and a warning says how many
    fillers to add.

    Args:
        sources: Videos, images, directories or URLs, or one of them. A video gives its middle.
        output_directory: The directory to write. It must be new or empty.
        fillers: Media that is shown between the items, and gets no score.
        shots: Whether each footage shot of a video is an item. A shared shot is one item.
        responses_per_item: How many people see each item repeated.
        duration_minutes: The longest playing time of the first visit.
        item_seconds: How long an item is shown. A shorter clip is followed by a longer gap.
        gap_seconds: The blank time between two items.
        lags: The fewest and the most items between two showings. A game reaches three quarters of
            its own length at most.
        long_term: Whether the same link gives a second test, 24 to 72 hours later.
        allow_look_alikes: Whether one person may see several similar items, as in a set of faces.
        consent: A text or Markdown file for the consent screen, instead of the default text.
        encoding: The encoding of that file, such as "cp1252". By default it is detected.
        completion_url: Where participants go when they finish. "{participant}" becomes their id.
        long_term_completion_url: The same for the long-term visit. By default `completion_url`.
        seed: The seed of the sequences.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Study`. A blank or damaged file is logged, and listed in its `skipped`.

    Raises:
        DataError: There are too few distinct items for `lags`. It says how many fillers to add.
        MediaError: A path does not exist, or no file is usable.
        UsageError: An argument is invalid, or `output_directory` has files in it.

    Example:
        >>> memorability.create_study("clips", "game", lags=(2, 9), allow_look_alikes=True)
        Study(14 rows)
    """
    design = StudyDesign(
        responses_per_item=responses_per_item,
        duration_minutes=duration_minutes,
        item_seconds=item_seconds,
        gap_seconds=gap_seconds,
        lags=lags,
        long_term=long_term,
        seed=seed,
    )
    design = check_design(design)
    check_completion_url("completion_url", completion_url)
    check_completion_url("long_term_completion_url", long_term_completion_url)
    if long_term_completion_url and not long_term:
        raise UsageError(
            t"{Parameter('long_term_completion_url')} needs {Parameter('long_term', True)}."
        )
    consent_form = None if consent is None else read_consent(Path(consent), encoding)
    config = Config(
        device=device, weights=weights, jobs=jobs, cache=cache, timeout_s=ANALYSIS_TIMEOUT_S
    )

    directory = Path(output_directory)
    check_outputs([], directories=[directory])
    _check_empty(directory)
    files = list_source_files(sources, fillers)
    if not shots:  # fails before any encoding, if it can be known
        item_count = sum(not file.is_filler for file in files)
        _check_study_size(design, plan_game(design, ItemSupply(item_count, len(files))), item_count)

    with write_atomically(directory) as temporary_directory:
        temporary_directory.mkdir()
        task = ScoringTask.from_model(None, config)
        preparer = ItemPreparer(task, temporary_directory, design.item_seconds, allow_look_alikes)
        prepared = preparer.prepare_items(files, by_shot=shots)
        plan = _plan_with_warnings(design, prepared)

        has_clips = any(item.path.endswith(".mp4") for item in prepared.items + prepared.fillers)
        manifest = StudyManifest(
            design=design,
            plan=plan,
            consent=consent_form,
            completion_url=completion_url,
            long_term_completion_url=long_term_completion_url,
            has_shots=shots,
            items=prepared.items,
            fillers=prepared.fillers,
            practice=write_practice_items(
                temporary_directory, design.item_seconds if has_clips else None
            ),
        )
        participant_count = write_study(manifest, temporary_directory)
        _check_empty(directory)  # another run may have written a study meanwhile
    return Study(directory, manifest, participant_count, prepared.skipped)


def write_study(manifest: StudyManifest, directory: Path) -> int:
    """Write the manifest and the sequences, and return the number of sequences."""
    write_manifest(manifest, directory)
    sequences = generate_sequences(
        manifest.design,
        manifest.plan,
        item_groups=[item.group for item in manifest.items],
        filler_groups=[item.group for item in manifest.fillers],
    )
    with convert_database_errors(directory):
        return create_database(directory, sequences)


def _check_empty(directory: Path) -> None:
    if directory.resolve() == Path.cwd():  # the finished directory is renamed to this path
        raise UsageError("A study needs a directory of its own. Name a new one.")
    if directory.is_dir() and any(directory.iterdir()):
        raise UsageError(
            f"{directory} already has files, which a study never replaces. Name a new directory."
        )


def _check_study_size(design: StudyDesign, plan: GamePlan, item_count: int) -> None:
    participant_count = math.ceil(
        item_count * design.responses_per_item / plan.visits[0].target_count
    )
    trial_count = participant_count * sum(visit.trial_count for visit in plan.visits)
    if trial_count > _MAX_PLANNED_TRIALS:
        raise DataError(
            t"This study needs {participant_count:,} participants and {trial_count:,} trials, "
            t"which is past the limit of {_MAX_PLANNED_TRIALS:,} trials. Use fewer items, or "
            t"fewer {Parameter('responses_per_item')}."
        )


def _plan_with_warnings(design: StudyDesign, prepared: PreparedItems) -> GamePlan:
    """Plan the game, and say what look-alikes or a shortage of items cost."""
    largest_group = _find_largest_group(prepared.items)
    all_items = prepared.items + prepared.fillers
    supply = ItemSupply(
        item_count=len(prepared.items),
        group_count=len({item.group for item in all_items}),
        max_group_size=len(largest_group),
    )
    if supply.group_count < len(all_items):
        logger.info(
            "One person sees only one of a group of look-alikes, so %s count as %s. To show them "
            "together, pass %s.",
            format_count(len(all_items), "item"),
            f"{supply.group_count:,}",
            Parameter("allow_look_alikes", True),
        )

    plan = plan_game(design, supply)
    _check_study_size(design, plan, supply.item_count)
    ungrouped_plan = plan_game(design, supply._replace(max_group_size=1))
    if plan.visits[0].target_count < ungrouped_plan.visits[0].target_count:
        logger.warning(
            "The largest group has %d look-alikes, each of which needs its own participants. With "
            "fewer of them, fewer people are needed. They include:%s",
            len(largest_group),
            "".join(f"\n  {item.id}" for item in largest_group[:_MAX_LISTED_LOOK_ALIKES]),
        )

    full_plan = plan_full_game(design, supply)
    if plan != full_plan:
        logger.warning(
            "There are too few items for %g minutes%s. For the full game, add %s with %s.",
            design.duration_minutes,
            f", or for lags up to {full_plan.lags[1]}" if plan.lags != full_plan.lags else "",
            format_count(full_plan.group_count - supply.group_count, "filler"),
            Parameter("fillers"),
        )
    return plan


def _find_largest_group(items: Sequence[StudyItem]) -> list[StudyItem]:
    items_by_group = defaultdict(list)
    for item in items:
        items_by_group[item.group].append(item)
    return max(items_by_group.values(), key=len)
