"""Screen: what one point's raw readings show to be no measurement."""
