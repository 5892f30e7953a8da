"""Photo, RAW and video files."""
