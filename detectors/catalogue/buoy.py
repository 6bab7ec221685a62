"""Findings at a buoy, in order of precedence."""

from truegauge.detectors.catalogue.entry import Entry, Urgency

DOUBT, FAULT, CHANGE, ALARM = Urgency.DOUBT, Urgency.FAULT, Urgency.CHANGE, Urgency.ALARM

# fmt: off
ENTRIES = (
    Entry("no-position", "The position is blank, 0/0, 91/181 or a no-data code.", (9,)),
    Entry("impossible-position", "The position is no place on Earth.", (4,)),
    Entry("swapped-coordinates", "The fix is on the track once latitude and longitude are exchanged.", (4,)),
    Entry("wrong-sign", "The fix is on the track once a sign is changed.", (4,)),
    Entry("repeated-position", "The track jumps to one exact position again and again.", (4,)),
    Entry("impossible-speed", "No buoy could have gone there and back so fast.", (4,)),
    Entry("jump", "The fix is off a track that comes straight back.", (4,)),
    Entry("noise", "Plain DBSCAN calls the fix noise.", (4,)),
    Entry("adrift", "The buoy has left its station and keeps going.", (3,), ALARM, "The distance from station", "m"),
    Entry("off-station", "The buoy is outside its watch circle.", (3,), ALARM, "The greatest distance", "m"),
    Entry("moved", "The buoy was dragged or laid elsewhere.", (3,), CHANGE, "The distance between the stations", "m"),
    Entry("in-transit", "The buoy is between two stations.", (3,), CHANGE),
    Entry("far-newest-fix", "The newest fix is far away. Only later ones can tell why.", (3,), CHANGE),
    Entry("far-fix", "The fix is far away, and the track cannot show it to be wrong.", (3,), DOUBT),
    Entry("before-station", "The record begins away from the first station.", (3,), DOUBT),
    Entry("frozen-position", "The buoy is away for long at one exact position.", (3,), FAULT),
    Entry("conflicting-fixes", "The buoy has two believable positions at one time.", (3,), DOUBT),
    Entry("erratic-track", "The track jumps all the time, as when two buoys share a name.", (3,), FAULT),
    Entry("too-few-fixes", "The buoy has too few positions to judge one.", (2,)),
    Entry("limit-exceeded", "Telemetry is outside its limits.", (), ALARM, "The worst excess, negative below"),
    Entry("frozen", "The receiver repeats one position.", (3,), FAULT, "How long", "h"),
    Entry("no-fix", "The buoy reports, but with no position.", (), FAULT, "How long", "h"),
    Entry("never-heard", "The aid is in the register, and has sent nothing.", (), FAULT, "How long", "h"),
    Entry("silent", "The buoy has missed several of its usual reports.", (), FAULT, "How long", "h"),
)
# fmt: on
