"""The repair brief, the proof of a fix, and the loop that hands one to a fixer. All of it is internal."""
