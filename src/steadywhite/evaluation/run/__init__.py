"""Running methods on data sets: jobs, their cache, and estimates made elsewhere."""
