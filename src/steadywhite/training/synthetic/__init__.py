"""Made-up scenes, casts and cameras."""
