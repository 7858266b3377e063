"""Long play that checks the environments against their invariants."""
