"""What runs in production around a request: middleware, sampling and the writer."""
