"""`timeless ui`. A module in the entry-point group `timeless.pages` adds pages, with its `register(site)`."""
