"""Playing over the mjai protocol: as a bot, and against one."""
