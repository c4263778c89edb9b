"""Results as a page, plots and tables."""
