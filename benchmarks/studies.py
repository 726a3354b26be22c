"""What the benchmarks that fit models share."""

import os
import sys
from functools import partial

from driver_monitor.cli.learning import default_cache
from driver_monitor.training.study import Study

JOBS = os.cpu_count() or 1

study = partial(Study, note=partial(print, file=sys.stderr), jobs=JOBS, cache=default_cache())
