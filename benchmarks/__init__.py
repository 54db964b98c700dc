"""Our speed beside plain versions of the same work. Run `python -m benchmarks --help`."""
