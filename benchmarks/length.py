"""How `analyze` grows with a recording's length, and what a ten-hour report costs.

Usage: python -m benchmarks.length

It needs `ffmpeg`, which repeats the demo clip without encoding it again.
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from driver_monitor.camera.sources import DEMO_CLIP
from driver_monitor.camera.video import video_length
from driver_monitor.config import Settings
from driver_monitor.messages.schema import AnalyzedFrame
from driver_monitor.service.batch import Recording, Result
from driver_monitor.views.report import Report

LAPS = (5, 50)
REPORT_HOURS = 10


def analyze(video: Path, lines: Path, report: Path) -> tuple[float, float]:
    """The command's CPU time in seconds, with its start, and its peak memory in MB."""
    command = [sys.executable, "-m", "driver_monitor", "analyze", str(video)]
    command += ["--output", str(lines), "--report", str(report)]
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, command, os.environ), 0)
    if status:
        sys.exit("analyze failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def long_report(lines: Path, path: Path) -> float:
    """The CPU time in seconds for a report of these states, over and over."""
    states = [AnalyzedFrame.from_json(line) for line in lines.read_text().splitlines()]
    recording, fps = Recording([DEMO_CLIP]), video_length(DEMO_CLIP).fps
    report, start_s = Report(path, Settings(), []), time.process_time()
    for index, state in zip(range(round(REPORT_HOURS * 3600 * fps)), cycle(states)):
        state.capture_ns = round(index * 1e9 / fps)
        report.add(Result(recording, state))
    report.close()
    return time.process_time() - start_s


def main() -> None:
    """Print a row for each length."""
    print("| Frames | CPU time, s | Peak memory, MB | Report, kB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        lines, report = Path(folder, "lines.jsonl"), Path(folder, "report.html")
        for laps in LAPS:
            video = Path(folder, f"{laps}.mp4")
            repeat = ["-stream_loop", str(laps - 1), "-i", DEMO_CLIP, "-c", "copy", video]
            subprocess.run(["ffmpeg", "-v", "error", *repeat], check=True)
            cpu_s, peak_mb = analyze(video, lines, report)
            frames, size_kb = video_length(video).frames, report.stat().st_size / 1000
            print(f"| {frames:,} | {cpu_s:.1f} | {peak_mb:.0f} | {size_kb:.0f} |", flush=True)
        cpu_s, size_kb = long_report(lines, report), report.stat().st_size / 1000
        print(f"| {REPORT_HOURS} hours, the report alone | {cpu_s:.1f} | | {size_kb:.0f} |")


if __name__ == "__main__":
    main()
