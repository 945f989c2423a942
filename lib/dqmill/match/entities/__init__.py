"""`resolve`: the rows of many tables become profiles, and the profiles become entities."""
