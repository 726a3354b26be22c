"""The loops that drive `Monitor`: the daemon and the batch."""
