"""What the benchmarks that fit models share."""

import sys
from functools import partial

from driver_monitor.cli.learning import CORES, default_cache
from driver_monitor.training.study import Study

study = partial(Study, note=partial(print, file=sys.stderr), jobs=CORES, cache=default_cache())
