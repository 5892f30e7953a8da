"""The rough 3D geometry of a scene: its templates, and the classifiers that pick one."""
