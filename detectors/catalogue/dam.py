"""Findings at a dam's points, in order of precedence."""

from truegauge.detectors.catalogue.entry import OWN_UNIT, Entry, Urgency

DOUBT, FAULT, CHANGE, ALARM = Urgency.DOUBT, Urgency.FAULT, Urgency.CHANGE, Urgency.ALARM

# fmt: off
ENTRIES = (
    Entry("blank", "No value was recorded.", (9,)),
    Entry("overflow", "The value is a logger's overflow.", (9,)),
    Entry("no-data-code", "The value is a logger's code for no data, and no other reading comes near it.", (9,)),
    Entry("limit-exceeded", "The value is beyond an action limit. The event is reported even for a rejected reading.",
          (3,), ALARM, "The greatest excess, negative below the limit", OWN_UNIT),
    Entry("shared-fault", "Many points of a line or of the dam jump in one round.",
          (4,), FAULT, "The jump", OWN_UNIT),
    Entry("out-of-range", "The value is outside the instrument's range.", (3, 4), FAULT),
    Entry("conflict", "The point has another value at the same time.", (3, 4), DOUBT),
    Entry("false-zero", "The value is exactly zero, far from the readings on both sides.", (4,)),
    Entry("stuck", "One value repeats where the point should have moved.", (3, 4), FAULT, "Always 0"),
    Entry("flat-at-extreme", "One value repeats at the point's extreme. It may be dry or over its range.", (3,), DOUBT),
    Entry("sign-slip", "The reading would fit with the other sign.", (4,)),
    Entry("decimal-slip", "The reading would fit with the decimal point moved.", (4,)),
    Entry("spike", "One reading is far off, and the next is straight back.", (3, 4), DOUBT),
    Entry("outlier", "The paper's method, or one of its baselines, rejects the reading.", (4,)),
    Entry("burst", "A few readings are far off, and the next is straight back.", (4,)),
    Entry("step", "The point jumps to a new level and stays there, also across a gap.",
          (3,), CHANGE, "The jump", OWN_UNIT),
    Entry("local-movement", "The point moves for days or weeks, and no load explains it.",
          (3,), CHANGE, "The greatest departure from what was expected", OWN_UNIT),
    Entry("drift", "The point moves slowly away from its usual behaviour.",
          (3,), CHANGE, "The departure so far", OWN_UNIT),
    Entry("response-change", "The point answers to its loads or to the seasons more, or less, than it did.",
          (3,), CHANGE, "The new response over the old one", "×"),
    Entry("noise", "The readings scatter more than they did.", (3,), FAULT, "The new scatter", OWN_UNIT),
    Entry("newest-reading", "The newest reading is off. Only later ones can tell an error from a movement.",
          (3,), DOUBT),
    Entry("first-reading", "The first reading is off, and no earlier one can tell why.", (3,), DOUBT),
    Entry("after-rain", "The reading is off in a storm, farther than rain is known to move the point.", (3,), DOUBT),
    Entry("not-alone", "The reading is off, and other points jumped with it, but do not explain it.", (3,), DOUBT),
    Entry("excursion", "A few readings go far beyond the point's usual moves, and come back.", (3,), DOUBT),
    Entry("no-clean-return", "The reading is off, and so is the one before or after it.", (3,), DOUBT),
    Entry("recurring-peak", "The reading is off, in a way that the point often peaks.", (3,), DOUBT),
    Entry("borderline", "The reading is off, but the evidence does not settle that it is an error.", (3,), DOUBT),
    Entry("too-few-readings", "The point has too few usable readings to judge one.", (2,)),
    Entry("never-changes", "Every reading of the point is the same.", (2,)),
    Entry("intermittent", "The point rests at one value and leaves it in brief spells, as rainfall does.", (2,)),
    Entry("load-response", "The reading stands out, and rain, level or temperature explains it.",
          (1,), size="The move", unit=OWN_UNIT),
    Entry("zone-response", "The reading stands out, and its witnesses moved with it.",
          (1,), size="The move", unit=OWN_UNIT),
    Entry("dry", "The piezometer was read and was dry, or the point rests at zero or at a known floor.", (1,)),
    Entry("silent", "The point has missed several of its usual readings.", (), FAULT, "How long", "days"),
)
# fmt: on
