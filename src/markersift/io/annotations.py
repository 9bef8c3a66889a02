"""Descriptions of the features, such as their genes."""

import re

import pandas as pd
from pandas.api.types import infer_dtype

GENE_NAMES = re.compile(r"genes?([ _.]?(names?|symbols?))?|symbol", re.I)
FEATURE_NAMES = re.compile(
    rf"{GENE_NAMES.pattern}|compound|metabolite|biochemical|assay|label"
    r"|(compound|metabolite|protein|chemical)[ _.]?name",
    re.I,
)
"""The headings under which an annotation is what a biologist would call the feature."""


def leading_name(heading: str, texts: pd.Series) -> pd.Series:
    """What a column of `FEATURE_NAMES` calls each feature. Of a protein group's genes, the first stands for all."""
    if GENE_NAMES.fullmatch(heading):
        texts = texts.map(lambda genes: genes.partition(";")[0])
    return texts.map(str.strip).astype(object)


def plain_annotations(annotations: pd.DataFrame) -> pd.DataFrame:
    """Each column as numbers with NaN for gaps, or as text with empty gaps, so that later code meets nothing else."""
    index = annotations.index
    if index.inferred_type != "string":
        index = pd.Index([str(feature) for feature in index], dtype=object)
    columns = {str(name): _plain_column(column).set_axis(index) for name, column in annotations.items()}
    return pd.DataFrame(columns, index)


def _plain_column(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    content = infer_dtype(column, skipna=True)
    has_gaps = column.isna().any()
    if content == "integer" and not has_gaps:
        return pd.Series(column.to_numpy(int))
    if content in ("integer", "floating", "mixed-integer-float"):
        return pd.Series(column.to_numpy(float, na_value=float("nan")))
    text = column.astype(object).where(column.notna(), "")
    return text if content == "string" else text.map(str).astype(object)
