"""`report`: writing an HTML report on videos and images."""

import os
from pathlib import Path
from typing import Any

from memorability.config import Config, Device
from memorability.errors import MemorabilityError, Parameter, UsageError
from memorability.model.persistence import ModelLike
from memorability.reporting.entry import create_entries
from memorability.reporting.page import render_report_page
from memorability.reporting.study_scores import read_study_scores
from memorability.reporting.study_view import build_study_view
from memorability.reporting.view import build_report_view
from memorability.scoring.inputs import Caption, CaptionTable, Sources, create_items
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.storage.outputs import check_outputs
from memorability.storage.paths import StrPath, is_stream
from memorability.storage.replacement import open_pending_output, reserve_path
from memorability.tables.rows import Rows, get_column_types

_DEFAULT_FILE_NAME = "report.html"
_HTML_SUFFIXES = (".html", ".htm")


class Report(Rows[Score]):
    """A report's rows, in the order of its inputs: a list of `Score` with the methods of `Rows`.

    A report on a study alone has a row for each of its items.

    Attributes:
        path: The HTML file that was written. None if no input could be read and an existing
            file was kept.
        study_items: For a study, `Rows` of each item's measured and predicted score, with their
            intervals. Otherwise None.

    Example:
        >>> memorability.report("examples/sample.mp4").path.name
        'report.html'
    """

    path: Path | None
    study_items: Rows[dict[str, Any]] | None


def report(
    sources: Sources | None = None,
    output: StrPath | None = None,
    *,
    study: StrPath | None = None,
    caption: Caption = None,
    captions: CaptionTable = None,
    encoding: str | None = None,
    model: ModelLike = None,
    device: Device = "auto",
    weights: StrPath | None = None,
    jobs: int | None = None,
    cache: bool = True,
) -> Report:
    """Write a report on one video or image, or a comparison of several, as one offline HTML file.

    Args:
        sources: One or more paths, directories or URLs. With `study`, they are optional.
        output: The file to write, ending in .html. By default report.html, or report-2.html and
            so on if that exists.
        study: A study directory, whose measured scores are shown beside the predicted ones.
        caption: A description of what is seen, or several, for every source.
        captions: Each file's captions: a mapping from paths, or a table of path and caption.
        encoding: The encoding of a table of captions, such as "cp1252". By default it is detected.
        model: A shipped model's name, a directory that `train` wrote, or a loaded `Model`.
        device: Where the encoder runs: "cpu", "cuda", or "auto" for CUDA where it loads.
        weights: A directory of pretrained weights, to use instead of the Hugging Face hub.
        jobs: The number of cores to use. All by default.
        cache: Whether to reuse and store the analysis of a video file, in the analysis cache.

    Returns:
        The `Report`. A file that cannot be read gets an error row, and is listed on the page.

    Raises:
        UsageError: An argument is invalid, or `output` would overwrite an input.
        DataError: `study` is not a study directory, or has no responses to score.
        MemorabilityError: No media was found, or the model cannot be loaded.

    Example:
        >>> memorability.report(["examples/sample.mp4"], "sample.html")
        Report(1 row)
    """
    config = Config(device=device, weights=weights, jobs=jobs, cache=cache)
    task = ScoringTask.from_model(model, config)
    task.model.manifest.check_predicts_rates()
    if study is not None and isinstance(sources, list | tuple) and not sources:
        sources = None
    if sources is None and (study is None or caption or captions):
        raise UsageError(
            t"Pass videos or images to report on, or a study alone with {Parameter('study')}."
        )
    items = [] if sources is None else list(create_items(sources, caption, captions, encoding))
    if sources is not None and not items:
        raise MemorabilityError("No videos or images were found.")
    study_scores = None if study is None else read_study_scores(Path(study))

    caption_table_path = captions if isinstance(captions, str | os.PathLike) else None
    input_paths = [caption_table_path, *task.input_files, *(item.path for item in items)]
    input_paths += study_scores.input_paths if study_scores else []
    task = task.with_modalities(has_media=True, has_captions=bool(caption or captions))

    requested_path = Path(output or _DEFAULT_FILE_NAME)
    with reserve_path(requested_path, is_default_name=not output) as output_path:
        check_outputs([output_path], input_paths)
        if output_path.suffix.lower() not in _HTML_SUFFIXES and not is_stream(output_path):
            raise UsageError(f"The report's path must end in .html, and {output_path} does not.")

        entries = create_entries(task, items)
        rows = [entry.analysis.row for entry in entries]
        study_view = build_study_view(study_scores, task) if study_scores else None
        if study_view and not rows:
            rows = [item.prediction for item in study_view.items]
        with open_pending_output(output_path) as pending_output:
            view = build_report_view(dict(enumerate(entries)))
            html = render_report_page(view, task.model.manifest, study=study_view)
            pending_output.path.write_text(html, "utf-8")
            pending_output.has_result = any(row.status != "error" for row in rows)

    result = Report(rows, get_column_types(Score), input_paths)
    result.path = output_path if pending_output.is_published else None
    result.study_items = study_view.list_rows(input_paths) if study_view else None
    return result
