"""One module per library that a replay must treat differently from a recording. Internal."""
