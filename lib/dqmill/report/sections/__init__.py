"""One module for each section: `gather` finds its facts, and `pages` deals them out."""
