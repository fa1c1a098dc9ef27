"""Which commands a model may ask for, by their shape alone."""
