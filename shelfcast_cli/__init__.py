"""The command line, the nightly sequence and the demo shop."""
