"""Mahjong environments for reinforcement learning in JAX."""

import lazy_loader

__version__ = "0.3.0"

# The names are listed in __init__.pyi, and load on first use: importing pgx starts JAX's backend,
# and `jax.distributed.initialize` refuses to run after that.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
