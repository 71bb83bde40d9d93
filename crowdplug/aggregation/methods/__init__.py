"""One file per method. The registry finds every named Aggregator in this package."""
