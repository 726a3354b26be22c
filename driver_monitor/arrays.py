"""Names for the array types that pass between the stages."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Grey: TypeAlias = NDArray[Any]
"""A picture: uint8, shape (height, width)."""

Points: TypeAlias = NDArray[np.complexfloating[Any, Any]]
"""Image points as x + iy, so that a shift, scale and rotation is one multiply and one add."""

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
