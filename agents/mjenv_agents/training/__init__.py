"""PPO, warm starts, and the files of a run."""
