"""Reading and writing files. Nothing here finds or removes a light."""
