"""Counts and modelled rates for an accelerator that is not there, from its real compiler."""
