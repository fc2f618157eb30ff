"""What the modules that use numpy share. The rest leave it unimported, so a run starts sooner."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
SEED = 20_240_229


def random_stream(seed: int = SEED) -> np.random.RandomState:
    """NumPy guarantees RandomState's stream across releases; it does not guarantee Generator's."""
    return np.random.RandomState(np.random.PCG64(seed))
