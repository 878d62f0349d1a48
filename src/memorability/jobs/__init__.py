"""Resumable scoring jobs: results directories, pruning, merging and shard locks."""
