"""Prints the driver's state, or "unknown". Usage: subscriber.py ENDPOINT [ORIGIN]."""

import sys

from driver_monitor import PublisherSilentError, Subscriber

with Subscriber(sys.argv[1], origins=sys.argv[2:] or ["camera"]) as subscriber:
    while True:
        try:
            state = subscriber.receive()
            print(state.status, state.drowsiness.level, state.attention.level, flush=True)
        except PublisherSilentError:  # No message, or only old ones, or from another origin.
            print("unknown", flush=True)
