"""A seeded synthetic shop."""
