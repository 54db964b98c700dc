"""A data set with known repeats planted in it, to test a method that should find them."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from uatrlib.audio import add_noise, standardize
from uatrlib.datasets.segments import Indices, Segments
from uatrlib.fingerprint import code_digest
from uatrlib.storage import digest


class Planted(Segments):
    """The segments, then a copy of each of `originals`: 1 to 5 s later, with 5 to 30 dB noise."""

    def __init__(self, segments: Segments, originals: np.ndarray, seed: int):
        vars(self).update(vars(segments))
        rng, count = np.random.default_rng(seed), len(originals)
        self.copies, self._seed = len(segments) + np.arange(count), seed
        delays = np.minimum(rng.uniform(1, 5, count), self.samples / self.rate / 2)
        copied = segments.table.iloc[originals]
        copied = copied.assign(
            start=copied.start + np.minimum(delays, (copied.end - copied.start) / 2)
        )
        self.table = pd.concat([segments.table, copied], ignore_index=True)
        self._index()
        self._snr_db = dict(zip(self.copies, rng.uniform(5, 30, count), strict=True))
        self.key = digest(self.key, originals.tolist(), seed, code_digest("datasets/planted.py"))

    def waveforms(self, indices: Indices) -> Tensor:
        x = super().waveforms(indices)
        for row, i in enumerate(indices):
            if i in self._snr_db:
                noise = np.random.default_rng([self._seed, i]).standard_normal(self.samples, "f4")
                noisy = add_noise(x[row], self._snr_db[i], torch.from_numpy(noise).to(x.device))
                x[row] = standardize(noisy)
        return x
