"""States, circuits and devices. This package knows arrays, not events."""
