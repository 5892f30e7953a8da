"""The benchmark: data sets, protocols, measures, ranks and the report."""
