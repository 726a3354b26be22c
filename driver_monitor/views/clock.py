"""Times as people read them."""


def clock(time_s: float, decimals: int = 1) -> str:
    """As 2:03.4, or from an hour on as 1:02:03.4."""
    minutes, seconds = divmod(round(time_s, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    tail = f"{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"
    return f"{hours}:{minutes:02}:{tail}" if hours else f"{minutes}:{tail}"
