"""Boscage beside other random forests: speed, memory, size and accuracy. See benches/README.md."""
