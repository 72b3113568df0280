"""Users' code and programs as agents: loading them, their processes, their clocks and their faults."""
