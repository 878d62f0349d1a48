# The public names. lazy_loader reads this file, and imports each on first use.

from .datasets.dataset import Dataset as Dataset
from .datasets.export import FeatureTable as FeatureTable
from .datasets.export import extract_features as extract_features
from .datasets.load import load_dataset as load_dataset
from .editing.api import Explanation as Explanation
from .editing.api import explain as explain
from .editing.api import teaser as teaser
from .editing.api import thumbnails as thumbnails
from .editing.api import timeline as timeline
from .editing.explain import Effect as Effect
from .editing.results import Teaser as Teaser
from .editing.results import Thumbnails as Thumbnails
from .editing.results import Timeline as Timeline
from .editing.segments import Segment as Segment
from .editing.thumbnails import Thumbnail as Thumbnail
from .editing.timeline import Window as Window
from .errors import DataError as DataError
from .errors import MediaError as MediaError
from .errors import MemorabilityError as MemorabilityError
from .errors import ModelError as ModelError
from .errors import UsageError as UsageError
from .evaluation.describe import describe as describe
from .evaluation.match import MatchedSets as MatchedSets
from .evaluation.match import match as match
from .evaluation.results import Evaluation as Evaluation
from .evaluation.submission import submit as submit
from .evaluation.trial_report import TrialScores as TrialScores
from .evaluation.trial_report import trials as trials
from .model.folder import load_model as load_model
from .model.model import Model as Model
from .reporting.api import Report as Report
from .reporting.api import report as report
from .scoring.api import prepare as prepare
from .scoring.api import score as score
from .scoring.api import score_into as score_into
from .scoring.api import score_many as score_many
from .scoring.job import JobSummary as JobSummary
from .scoring.row import Score as Score
from .tables.rows import Rows as Rows
from .training.evaluate import evaluate as evaluate
from .training.train import train as train

__version__: str
