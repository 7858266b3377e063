"""Rule bots. Like any agent, they see an observation and a mask, never the state.

Published figures are stated against these bots, so their play is fixed. They count unseen tiles as
features v1 do.
"""
