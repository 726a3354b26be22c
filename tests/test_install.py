"""The package works away from the checkout."""

import subprocess
import sys
from pathlib import Path

from tests.support import listen, started, until

ROOT = Path(__file__).parents[1]


def test_a_built_wheel_runs_the_demo(tmp_path, endpoint, monkeypatch):
    def python(*arguments):
        subprocess.run([sys.executable, "-m", *arguments], check=True, capture_output=True)

    python("build", "--no-isolation", "--outdir", tmp_path, ROOT)  # By way of the source archive.
    site = tmp_path / "site"
    python("pip", "install", "--no-deps", "--no-index", "--target", site, *tmp_path.glob("*.whl"))
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.chdir(tmp_path)
    code = "from driver_monitor.model_file import SHIPPED; print(SHIPPED)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).startswith(str(site))
    program = [sys.executable, site / "bin/driver-monitor"]
    with (
        listen(endpoint) as subscriber,
        started("run", "--source", "demo", "--endpoint", endpoint, program=program),
    ):
        assert until(subscriber, "ok")[-1].emotion.label == "neutral"
