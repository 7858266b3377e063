"""All that knows a compiler or JAX's internals. None of it changes a result.

docs/contributing.md says when to use `once` and `rarely`.
"""
