"""Cores, worker processes, and moving tables between devices and the host."""
