"""Tables whose columns have the same types however few rows there are."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

TIME = "datetime64[us]"


def typed_table(dtypes: Mapping[str, str], columns: Iterable[Any]) -> pd.DataFrame:
    """A column for each of `dtypes`, or no rows if there are no `columns`. An empty text is missing."""

    def typed(column: Any, dtype: str) -> Any:
        if dtype == "str":
            return pd.array([text or None for text in column], dtype="str")
        if dtype == "category":
            return pd.Categorical(column)
        return np.array(np.asarray(column), dtype)

    given = zip(dtypes.items(), list(columns) or [()] * len(dtypes), strict=True)
    return pd.DataFrame({name: typed(column, dtype) for (name, dtype), column in given}, copy=False)


def stacked(parts: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables with the same columns as one. Unlike `concat`, this keeps text categorical, which is far smaller."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len(parts) == 1:
        return parts[0]

    def joined(pieces: list[pd.Series]) -> Any:
        if all(isinstance(piece.dtype, pd.CategoricalDtype) for piece in pieces):
            return union_categoricals(pieces)
        return pd.concat(pieces, ignore_index=True)

    return pd.DataFrame({column: joined([part[column] for part in parts]) for column in parts[0]}, copy=False)
