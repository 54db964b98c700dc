"""Vector quantization: every feature vector is replaced by the nearest word of a codebook."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

DECAY = 0.95  # of the moving averages that a codeword follows
DEAD = 0.02  # a codeword chosen less than this share of its fair use is restarted
TABLE = {"cpu": 2**19, "cuda": 2**27}  # distances held at once: on a CPU, what fits its cache


@torch.no_grad()
def nearest_code(vectors: Tensor, codebook: Tensor) -> Tensor:
    """The index `[n]` of the nearest of `[codes, channels]` for each of `[n, channels]`."""
    norms, found = codebook.square().sum(1, keepdim=True), []
    numbers = torch.arange(len(codebook), device=codebook.device, dtype=codebook.dtype)[:, None]
    rows = max(1, TABLE.get(vectors.device.type, TABLE["cuda"]) // len(codebook))
    for chunk in vectors.T.contiguous().split(rows, 1):
        # |v − e|² = |v|² − 2 v·e + |e|², and |v|² is the same for every codeword.
        distances = norms.addmm(codebook, chunk, alpha=-2)
        # argmin, in steps that a CPU does for many vectors at once: mark the least, read its number
        found.append(distances.eq_(distances.amin(0)).mul_(numbers).amax(0))
    return torch.cat(found).long()


class Quantizer(nn.Module):
    """A codebook that learns by moving averages, a running k-means, and not by gradient.

    It has `codes` codewords of `channels` numbers, and learns only in training mode. Chapter 12.
    """

    codebook: Tensor
    use: Tensor

    def __init__(self, codes: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("codebook", torch.zeros(codes, channels))
        # Every codeword starts dead, so the first batch fills the codebook with real vectors.
        self.register_buffer("use", torch.zeros(codes))

    def forward(self, t: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Quantize `t` `[batch, channels, time]`.

        Returns the quantized features, the commitment loss and the indices `[batch, time]`.
        """
        t = t.float()
        with torch.no_grad(), torch.autocast(t.device.type, enabled=False):
            vectors = t.transpose(0, 1).flatten(1).T
            index = nearest_code(vectors, self.codebook)
            quantized = self.codebook.T.gather(1, index.expand(t.shape[1], -1))
            quantized = quantized.unflatten(1, (len(t), -1)).transpose(0, 1)
            if self.training:
                self.learn(vectors, index)
        # Straight through: the value is the codeword's, the gradient goes to `t` unchanged.
        return t + (quantized - t.detach()), F.mse_loss(t, quantized), index.view(len(t), -1)

    def learn(self, vectors: Tensor, index: Tensor) -> None:
        """Move each codeword toward the mean of the vectors that chose it; restart unused ones."""
        codes = len(self.codebook)
        share = codes / len(vectors)  # so that a use of 1 is a fair share
        counts = index.bincount(minlength=codes)
        sums = torch.zeros_like(self.codebook.T).contiguous().index_add_(1, index, vectors.T).T
        total = DECAY * self.use[:, None] * self.codebook + (1 - DECAY) * share * sums
        use = DECAY * self.use + (1 - DECAY) * share * counts
        dead = use < DEAD
        fresh = vectors[torch.randint(len(vectors), (codes,), device=vectors.device)]
        self.codebook.copy_(torch.where(dead[:, None], fresh, total / use[:, None]))
        self.use.copy_(torch.where(dead, 5 * DEAD, use))
