"""The standard column names of a score table, and their aliases."""

from memorability.tables.captions import CAPTION_COLUMNS, ID_COLUMNS, PATH_COLUMNS

SCORE = "score"
LONG_TERM = "long_term"

SCORE_COLUMNS = (SCORE, "short_term", "memorability_score", "memorability")
MEDIA_COLUMNS = (*PATH_COLUMNS, "image_file", "image_name")
URL_COLUMNS = ("url", "video_url")
COUNT_COLUMNS = ("trials", "long_term_trials", "hits")
LAG_COLUMNS = ("reference_lag", "min_lag", "max_lag")  # of the log that the scores came from

# The accepted names of each numeric column, in order of preference. Names that are specific to a
# published data set are in published_formats.py.
NUMERIC_COLUMN_ALIASES: dict[str, tuple[str, ...]] = {
    SCORE: SCORE_COLUMNS,
    LONG_TERM: (LONG_TERM,),
    **{name: (name,) for name in COUNT_COLUMNS},
    "decay": ("decay",),
    "response_time": ("response_time", "rt"),
    **{name: (name,) for name in LAG_COLUMNS},
}

SCORE_TABLE_COLUMNS = (
    *(alias for aliases in NUMERIC_COLUMN_ALIASES.values() for alias in aliases),
    *ID_COLUMNS,
    *MEDIA_COLUMNS,
    *CAPTION_COLUMNS,
    *URL_COLUMNS,
    "split",
    "group",
)
