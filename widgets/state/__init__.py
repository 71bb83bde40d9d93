"""What the panels share: the data, the decisions made on it, and the work that runs beside the kernel."""
