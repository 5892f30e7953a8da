"""Jobs in other processes or on a cluster, and prefetching on a thread."""
