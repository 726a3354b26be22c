"""`python -m driver_monitor`."""

from driver_monitor.cli.main import main

main()
