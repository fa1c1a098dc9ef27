"""One module for each web framework, which finds its routes and plays a request through them."""
