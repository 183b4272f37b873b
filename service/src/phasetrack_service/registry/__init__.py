"""Named maps: their order, their durability and their place in memory."""
