"""What is done to the pixels: a `Correction`, and its application to arrays and video planes."""
