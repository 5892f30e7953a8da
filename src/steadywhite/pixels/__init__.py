"""Pictures in memory, and the kernels that read, reduce, filter and correct them."""
