"""The viewer's pages for the graph."""
