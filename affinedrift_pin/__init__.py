"""Split a measured motion into the mechanism's own drift and each input's increment.

The public names are listed in `__init__.pyi`. They load on first use, so that `affinedrift --help`
is quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
