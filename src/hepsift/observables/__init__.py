"""Physics computed from events, and the expression language that names it."""
