"""Plumbing: compiled kernels, threads, processes, and safe output."""
