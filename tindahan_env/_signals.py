"""The signals that ask a run to stop: Ctrl-C, `kill`, and a closed terminal where the system has one for that."""

import signal

STOP_SIGNALS = tuple(getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name))
