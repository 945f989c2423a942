"""A first look at a table: what each column seems to hold, and a schema to start from."""
