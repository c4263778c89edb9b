"""What every other package stands on: errors, the cache, the executor."""
