"""What every layer needs and no game shapes: errors, files, memory limits and array types."""
