"""Training the weekly model: rolling origins, its learners, and their calibration."""
