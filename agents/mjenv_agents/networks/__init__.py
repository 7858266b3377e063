"""The actor and the critic, and the features that they read."""
