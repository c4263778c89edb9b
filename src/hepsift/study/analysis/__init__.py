"""From each channel's scores and yields to the blocks of results.json; see `results.analyse`."""
