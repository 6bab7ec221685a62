"""Bad fixes and incidents in the tracks of moored buoys."""
