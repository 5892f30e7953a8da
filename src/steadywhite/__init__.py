"""Colour constancy: find the colour of the light, remove it, and measure any such method."""

import lazy_loader

# The names in __init__.pyi load on first use, so that `import steadywhite` and `--help` stay instant.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
