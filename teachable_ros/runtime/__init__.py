"""What every node needs to run: its process, transport, lifecycle, parameters and diagnostics."""
