"""Servers on the loopback interface, for the tests and the benchmark of remote storage."""
