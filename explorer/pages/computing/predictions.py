"""Predict the rows of a second file with the model on a page."""

from explorer.pages.computing.data_settings import DataSettings
from explorer.pages.computing.model_file import PageModel, page_model
from explorer.pages.computing.prediction_file import predictions_csv
from explorer.reading.extent import Extent
from explorer.reading.reader import RowsToPredict
from explorer.reading.rules import rules_of
from explorer.utils.progress import Progress, stage


def page_predictions(settings: DataSettings, rows: RowsToPredict, progress: Progress) -> str:
    found = page_model(settings, stage(progress, 0, 0.5))
    target = str(settings.upload.data.y.name)
    rows = _beyond_training(found, rows)
    return predictions_csv(found.model, rows, target, stage(progress, 0.5, 1), found.radius)


def judged_for_page(
    settings: DataSettings, rows: RowsToPredict, progress: Progress
) -> RowsToPredict:
    """For the model on screen, which learned from only part of the table."""
    return _beyond_training(page_model(settings, progress), rows)


def _beyond_training(found: PageModel, rows: RowsToPredict) -> RowsToPredict:
    training = found.prepared.data.take(found.prepared.train)
    return rows.judged(Extent.from_json(rules_of(training)["extent"]).beyond(rows.X))
