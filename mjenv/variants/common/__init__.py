"""What several games share: four-set rules and planes, flowers, liability and losing hands."""
