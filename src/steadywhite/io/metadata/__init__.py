"""What a photo says about itself: EXIF, XMP and colour profiles."""
