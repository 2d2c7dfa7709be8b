"""Where a worker finds its targets."""
