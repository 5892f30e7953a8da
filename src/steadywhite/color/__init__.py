"""Colour arithmetic: curves, spaces, adaptation, temperature and angles. No pictures, no files."""
