"""Issues and the delivery of their changes. Each function does one step and returns its outcome."""
