"""Compiles a backend into a behaviour graph, and blocks edits that weaken a protection. All of it is internal."""
