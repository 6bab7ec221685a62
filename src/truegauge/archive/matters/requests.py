"""What a person asks for, and the answer. Both can be stored as JSON."""

from typing import Annotated, Any, Literal, NamedTuple, Self
from uuid import uuid4

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from truegauge.detectors.errors import InputError, explain

Number = Annotated[int, Field(ge=0, lt=2**31)]
Amount = Annotated[FiniteFloat, Field(gt=-1e15, lt=1e15)]


class Request(BaseModel):
    """A decision, a correction or an undo. `end` is included."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    action: Literal["accept", "reject", "acknowledge", "correct", "undo"]
    who: str = ""
    why: str = ""
    id: str = Field(default_factory=lambda: uuid4().hex, pattern=r"^[\w-]{1,64}$")
    """A request is logged once, however often it is sent."""

    matter: Number | None = None
    revision: Number | None = None
    """The revision of the matter that the person saw."""

    name: str | None = None
    only: tuple[str, ...] = ()
    """Patterns of names, for a decision in bulk."""
    reasons: tuple[str, ...] = ()
    start: AwareDatetime | None = None
    end: AwareDatetime | None = None
    flag: Number | None = None
    value: float | None = None
    """Only the readings with this value, or latitude."""
    seen_in: Number | None = None
    """The latest run when the person looked. Readings that came later are not theirs to decide."""

    offset: Amount | None = None
    scale: Amount | None = None
    drift: Amount | None = None
    """Added in a year, counting from `start`."""
    hold: bool = False
    """Whether what the drift has reached at `end` goes on being added."""

    undoes: Number | None = None

    @classmethod
    def of(cls, **fields: Any) -> Self:
        try:
            return cls(**fields)
        except ValidationError as error:
            raise InputError(explain(error)) from None

    @property
    def amounts(self) -> dict[str, float]:
        given = {"offset": self.offset, "scale": self.scale, "drift": self.drift}
        return {name: amount for name, amount in given.items() if amount is not None}

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.start and self.end and self.end < self.start:
            raise ValueError("The period ends before it starts.")
        if self.action == "correct":
            self._require_correction()
        elif self.amounts or self.hold:
            raise ValueError("Only a correction takes an offset, a scale or a drift.")
        elif self.action == "undo":
            if self.undoes is None:
                raise ValueError("Give the number of the decision to undo.")
        elif self.action == "acknowledge":
            if self.matter is None:
                raise ValueError("Give the number of the matter to acknowledge.")
        elif self.matter is None and not (self.only or (self.name and self.start and self.end)):
            raise ValueError("Give either a matter, or a name with a start and an end.")
        return self

    def _require_correction(self) -> None:
        if not (self.name and self.start):
            raise ValueError("A correction needs a point and the time from which it holds.")
        if not self.amounts:
            raise ValueError("Give an offset, a scale or a drift.")
        if self.scale == 0:
            raise ValueError("A scale of 0 would wipe out the readings. Reject them instead.")
        if self.scale in (None, 1) and not (self.offset or self.drift):
            raise ValueError("This correction would change nothing.")
        if self.hold and not (self.drift and self.end):
            raise ValueError("Only a drift with an end can be held.")


class Receipt(NamedTuple):
    id: str
    state: Literal["logged", "queued", "refused"]
    message: str
    decision_id: int | None = None


class Overtaken(InputError):
    """Someone else has decided, or the matter has changed, since the person looked."""
