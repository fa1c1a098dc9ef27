"""Django: its requests, its database layer, and the calls that depend on its secret key."""
