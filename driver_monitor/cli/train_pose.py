"""`driver-monitor train pose`."""

from pathlib import Path

import click

from driver_monitor.cli.common import PATH, config_option, use_one_thread
from driver_monitor.cli.learning import note, seed_option
from driver_monitor.cli.train import model_option


@click.command("pose", epilog="Example: driver-monitor train pose heads.csv --output pose.npz")
@click.argument("heads", type=PATH)
@model_option(".npz")
@config_option
@seed_option
def train_pose(heads: Path, output: Path, config: Path | None, seed: int) -> None:
    """Fit the head pose on a CSV file with the columns path, yaw_deg and pitch_deg."""
    use_one_thread()
    from driver_monitor.config import load_settings
    from driver_monitor.face.finder import Finder
    from driver_monitor.face.pose import KIND
    from driver_monitor.model_file import save_model
    from driver_monitor.training.pose import fit_pose, read_poses

    arrays = fit_pose(read_poses(heads), Finder(load_settings(config).face), seed, note)
    save_model(output, KIND, arrays, {"seed": seed})
