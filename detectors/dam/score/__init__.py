"""Score: how unlike the point's true readings each reading is."""
