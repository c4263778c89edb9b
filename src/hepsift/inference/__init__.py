"""From weighted events to limits and precisions. This package knows arrays, not events."""
