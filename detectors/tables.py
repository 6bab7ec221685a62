"""Tables whose columns have the same types however few rows there are."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

TIME = "datetime64[us]"


def typed_table(dtypes: Mapping[str, str], columns: Iterable[Any]) -> pd.DataFrame:
    """A column for each of `dtypes`, or no rows if there are no `columns`. An empty text is missing."""

    def typed(column: Any, dtype: str) -> Any:
        if dtype == "str":
            return pd.array([text or None for text in column], dtype="str")
        return np.array(np.asarray(column), dtype)

    given = zip(dtypes.items(), list(columns) or [()] * len(dtypes), strict=True)
    return pd.DataFrame({name: typed(column, dtype) for (name, dtype), column in given}, copy=False)
