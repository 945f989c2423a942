"""The graph of a project's scripts, and the build that `make` drives. Standard library only."""
