"""From simulated collider events to limits, precisions and a report."""
