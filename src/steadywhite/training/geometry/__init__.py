"""Training the stage classifiers, the methods that build on them, and the map of the light."""
