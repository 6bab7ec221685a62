"""The third step: how far each candidate lies off the track, and whether the buoy could have been there."""
