"""The event record, and the files it is read from."""
