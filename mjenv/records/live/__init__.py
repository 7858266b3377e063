"""Games in progress on the host: a whole table, or one seat at another program's."""
