"""Score tables, trial logs and published data sets, loaded as one `Dataset` type."""
