"""The learners, and the target that they aim at."""
