"""The pgx face of the core. Other parts reach inside it only through `internals`."""
