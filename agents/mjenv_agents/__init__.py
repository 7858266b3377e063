"""Bots, PPO and an arena for mjenv's environments."""

import lazy_loader

# The names are listed in __init__.pyi, and load on first use: importing pgx starts JAX's backend,
# and `jax.distributed.initialize` refuses to run after that.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
