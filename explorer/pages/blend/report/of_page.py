"""The report on the blend that a page shows."""

from explorer.datasets.splits import rule_under
from explorer.inspection.unseen_importance import blend_importance
from explorer.pages.blend.compute.fit import fit_blend, training_rows
from explorer.pages.blend.report.writing import Findings, report_html
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage


def page_report(settings: BlendSettings, progress: Progress) -> str:
    fitted = fit_blend(settings, stage(progress, 0, 0.1))
    blend, prepared, test = fitted.model, fitted.prepared, fitted.test
    test_rows = None
    if not test.missing:
        test_rows = test.X, test.y if settings.is_numeric else blend.classes_[test.y]
    split = settings.split_options()
    training = training_rows(prepared)
    found = Findings(
        blend=blend,
        data=prepared.data,
        n_training=len(prepared.train),
        test=test,
        leaderboard=blend._leaderboard(test.new_rows, stage(progress, 0.1, 0.4)),
        importance=blend_importance(blend, training, test_rows, stage(progress, 0.4, 0.9)),
        rule=rule_under(prepared.data, split.get("by", "auto"), split.get("column")),
        warnings=fitted.notes,
    )
    return report_html(found, stage(progress, 0.9, 1))
