"""The commands that train and measure agents. Importing them must not start JAX."""
