"""The benchmark harness behind `pg-env bench`."""
