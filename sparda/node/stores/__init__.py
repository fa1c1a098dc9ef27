"""Tables and queries, as the libraries of Node spell them."""
