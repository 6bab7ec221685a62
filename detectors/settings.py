"""What all groups of settings have in common."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, model_validator


class Settings(BaseModel):
    """An unknown key is an error. For one that an earlier release had, the error says what to do."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)
    removed: ClassVar[str] = ""
    instead: ClassVar[str] = ""

    @model_validator(mode="before")
    @classmethod
    def _refuse_removed(cls, given: Any) -> Any:
        if isinstance(given, dict) and (keys := [key for key in cls.removed.split() if key in given]):
            raise ValueError(f"{', '.join(keys)}: removed in 0.3.0, so delete it. {cls.instead}")
        return given
