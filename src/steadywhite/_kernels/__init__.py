"""Compiling and caching kernels, their vectors, and their threads."""
