"""Findings at a buoy, in order of precedence."""

from truegauge.detectors.catalogue.entry import Entry, Urgency

DOUBT, FAULT, CHANGE, ALARM = Urgency.DOUBT, Urgency.FAULT, Urgency.CHANGE, Urgency.ALARM

# fmt: off
ENTRIES = (
    Entry("no-position", "The position is blank, 0/0, 91/181 or a no-data code.", (9,)),
    Entry("impossible-position", "The position is no place on Earth.", (4,)),
    Entry("swapped-coordinates", "The fix is on the track once latitude and longitude are exchanged.", (4,)),
    Entry("wrong-sign", "The fix is on the track once a sign is changed.", (4,)),
    Entry("repeated-position", "One exact position is sent again and again while the buoy is elsewhere.", (4,)),
    Entry("impossible-speed", "No buoy could have gone there and back so fast.", (4,)),
    Entry("jump", "The fix is off a track that comes straight back, and is alone or out of reach.", (4,)),
    Entry("noise", "Plain DBSCAN calls the fix noise. Only `method = 'dbscan'` gives this reason.", (4,)),
    Entry("planned-work", "The aid was withdrawn, retired or being moved as planned.", (2,)),
    Entry("erratic-track", "The track keeps leaping between two places, as when two buoys share a name.", (3,), FAULT),
    Entry("adrift", "The buoy left its station and kept going.", (3,), ALARM, "The distance from station", "m"),
    Entry("off-station", "The buoy was outside its watch circle or its usual water, or reported that it was.",
          (3,), ALARM, "The greatest distance", "m"),
    Entry("swapped", "Two aids each lie where the other should be.", (), ALARM, "The distance between them", "m"),
    Entry("moved", "The buoy was dragged, laid elsewhere or taken ashore.", (3,), CHANGE, "The distance moved", "m"),
    Entry("frozen", "The receiver repeats one position for hours.", (3,), FAULT, "How long", "h"),
    Entry("far-fix", "One fix is far away, and the track cannot show it to be wrong.", (3,), DOUBT),
    Entry("before-station", "The record begins away from the first station.", (3,), DOUBT),
    Entry("conflicting-fixes", "The buoy's other fixes put it elsewhere at this time.", (3,), DOUBT),
    Entry("too-few-fixes", "The buoy has too few positions to judge one.", (2,)),
    Entry("fixed-position", "The feed always gives one position, so it cannot show where the buoy is.", (2,)),
    Entry("second-position", "Another fix at the same time agrees with this one, and is used instead.", (2,)),
    Entry("limit-exceeded", "Telemetry is outside its limits, or has a text that raises an alarm.",
          (), ALARM, "The worst excess, negative below"),
    Entry("no-fix", "The buoy reports, but with no usable position.", (), FAULT, "How long", "h"),
    Entry("never-heard", "The aid is in the register, and has sent nothing.", (), FAULT, "How long", "h"),
    Entry("silent", "The buoy has missed several of its usual reports.", (), FAULT, "How long", "h"),
)
# fmt: on
