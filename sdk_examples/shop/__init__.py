"""A small shop: SQLite, a payment service, and sign-in. `timeless demo` serves it."""
