"""The rules of `datavalid.yml`."""
