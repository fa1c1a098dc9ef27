"""Visits every value of a flight, however it is wrapped, and builds the flight again from the results.

Finding and replacing are both this one walk, so neither can reach a place that the other misses.
"""
