"""The calls on images in memory."""
