"""The example's invented agencies. Every person, place and complaint here is fiction."""
