"""The study file, and the pipeline that answers it."""
