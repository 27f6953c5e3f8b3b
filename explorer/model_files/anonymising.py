"""What a default file says of the table's cells: common levels, digests of others, round ranges."""

import copy
import re
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from explorer.base.rounding import widened
from explorer.blends.encoder import LevelMeans
from explorer.datasets.background import Background
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.model_files.made_up import is_fitted_preprocessor
from explorer.model_files.walking import Rewrite, parts_of, rewriter
from explorer.reading.cells import cell_text
from explorer.reading.extent import Extent
from explorer.reading.levels import hashed_levels

Levels = dict[str, list[str]]


def anonymised_model(model: BaseEstimator) -> Any:
    """A copy in which no encoder of ours names a level that could be somebody's name."""
    model = rewriter(_anonymised_encoder)(_without_levels_in_names(model))
    held = held_texts(model)
    model = rewriter(lambda part, _: _anonymised_background(part, held))(model)
    return rewriter(lambda part, _: _anonymised_extent(part, held))(model)


def anonymised_rules(rules: dict[str, Any] | None, held: set[str]) -> dict[str, Any] | None:
    if rules is None:
        return None
    rules = rules | {"levels": _used_levels(rules["levels"], held)}
    if "extent" in rules:
        extent = _anonymised_extent(Extent.from_json(rules["extent"]), held)
        if extent:
            rules["extent"] = extent.as_json()
    return rules


def held_texts(model: BaseEstimator) -> set[str]:
    """The texts, levels and classes in a model. Whatever of these a file repeats tells no more."""
    held: set[str] = set()

    def note(part: Any, _: Rewrite) -> Any:
        if isinstance(part, str):
            held.add(part)
        elif isinstance(part, np.ndarray) and part.dtype.kind == "U":
            held.update(part.ravel().tolist())
        state = getattr(part, "__dict__", {})
        for labels in [state.get("classes_"), *_as_list(state.get("categories_"))]:
            if isinstance(labels, np.ndarray):
                held.update(map(cell_text, labels.ravel().tolist()))
        return part if isinstance(part, Extent | Background) else None

    rewriter(note)(model)
    return held


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _anonymised_encoder(part: Any, _: Rewrite) -> Any:
    if isinstance(part, LevelMeans):
        return replace(part, levels=hashed_levels(part.levels, {""}))
    if not is_fitted_preprocessor(part):
        return None
    other = copy.copy(part)
    other.levels_ = _hashed_levels_of(part)
    other.range_ = widened(*part.range_)
    return other


def _hashed_levels_of(preprocessor: TablePreprocessor) -> dict[int, tuple[list[str], bool]]:
    return {
        i: (hashed_levels(levels, preprocessor.common_levels_.get(i, ())), is_binary)
        for i, (levels, is_binary) in preprocessor.levels_.items()
    }


def _without_levels_in_names(model: BaseEstimator) -> Any:
    """A feature is named "town=Lyon", and its stumps and views after it."""
    renamed = {}
    for preprocessor in filter(is_fitted_preprocessor, parts_of(model)):
        for i, (levels, _) in _hashed_levels_of(preprocessor).items():
            column = preprocessor.columns_[i]
            for place, level in enumerate(preprocessor.levels_[i][0]):
                if level != levels[place]:
                    renamed[f"{column}={level}"] = f"{column}=(level {place + 1})"
    if not renamed:
        return model
    names = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
    pattern = re.compile(f"(?:{names})(?=$|, | > )")

    def rename(part: Any, _: Rewrite) -> Any:
        if isinstance(part, str) and pattern.search(part):
            return pattern.sub(lambda match: renamed[match[0]], part)
        return None

    return rewriter(rename)(model)


def _anonymised_background(part: Any, held: set[str]) -> Background | None:
    """A level stays if the model names it, and is hashed if the model knows its column by digests.

    Our encoders match a digest as they do its level. No model tells any other level from a blank.
    """
    if not isinstance(part, Background):
        return None

    def anonymised(levels: list[Any]) -> list[Any]:
        texts = [cell_text(level) for level in levels if level is not None]
        digests = dict(zip(texts, hashed_levels(texts, ()), strict=True))
        is_hashed = not held.isdisjoint(digests.values())

        def shown(level: Any) -> Any:
            if level in (None, "") or cell_text(level) in held:
                return level
            return digests[cell_text(level)] if is_hashed else ""

        return [shown(level) for level in levels]

    return replace(part, labels={i: anonymised(levels) for i, levels in part.labels.items()})


def _anonymised_extent(part: Any, held: set[str]) -> Extent | None:
    if not isinstance(part, Extent):
        return None
    levels = _used_levels(part.levels, held)
    return replace(part, levels=levels, novelty={name: part.novelty[name] for name in levels})


def _used_levels(levels: Levels, held: set[str]) -> Levels:
    """Those of the columns that the model reads: as they are if it names them, or else hashed."""
    shown = {name: hashed_levels(own, held) for name, own in levels.items()}
    return {name: own for name, own in shown.items() if not held.isdisjoint(own)}
