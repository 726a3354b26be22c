from driver_monitor.bench.board import read_board


def laid_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return read_board(root)


def test_a_raspberry_pi_that_was_short_of_power(tmp_path):
    board = laid_out(
        tmp_path,
        {
            "proc/device-tree/model": "Raspberry Pi 4 Model B Rev 1.4\0",
            "proc/cpuinfo": "processor\t: 0\nFeatures\t: fp asimd crc32\nCPU part\t: 0xd08\n",
            "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor": "ondemand\n",
            "sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq": "1800000\n",
            "sys/class/thermal/thermal_zone0/temp": "61322\n",
            "sys/devices/platform/soc/soc:firmware/get_throttled": "10004\n",
        },
    )
    assert (board.model, board.cpu) == ("Raspberry Pi 4 Model B Rev 1.4", "Cortex-A72")
    assert (board.features, board.governor, board.max_mhz) == (["asimd"], "ondemand", 1800)
    assert board.temperature_c == 61.322
    assert board.throttling == ["under-voltage since boot", "throttled now"]


def test_a_hot_jetson(tmp_path):
    board = laid_out(
        tmp_path,
        {
            "sys/class/thermal/thermal_zone0/temp": "97500\n",
            "sys/class/thermal/thermal_zone1/temp": "100000\n",
            "sys/class/thermal/cooling_device0/type": "cpufreq-cpu0\n",
            "sys/class/thermal/cooling_device0/cur_state": "3\n",
            "sys/class/thermal/cooling_device1/type": "pwm-fan\n",
            "sys/class/thermal/cooling_device1/cur_state": "2\n",
        },
    )
    assert (board.temperature_c, board.throttling) == (97.5, ["cpufreq-cpu0 slows the CPU now"])


def test_what_cannot_be_read_is_not_called_fine(tmp_path):
    board = read_board(tmp_path)
    assert (board.model, board.governor, board.temperature_c, board.throttling) == (None,) * 4
