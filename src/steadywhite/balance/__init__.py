"""The jobs: a photo, a batch, a video."""
