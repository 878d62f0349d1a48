"""Running a task over many items: in worker processes, or on a Dask cluster."""
