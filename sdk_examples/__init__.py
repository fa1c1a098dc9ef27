"""Small runnable apps, each under test. Internal."""
