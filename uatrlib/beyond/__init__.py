"""Methods that are in neither paper: a better recogniser, true repeats and synthetic ships."""
