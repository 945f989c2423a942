"""Rules written as Python methods, and the suites and schedules that run them."""
