"""Vector quantization: every feature vector is replaced by the nearest word of a codebook."""

import torch
from torch import Tensor, nn

DECAY = 0.95  # of the moving averages that a codeword follows
DEAD = 0.02  # a codeword chosen less than this share of its fair use is restarted
CHUNK = 2048  # vectors whose table of distances still fits the processor's cache


def nearest_code(vectors: Tensor, codebook: Tensor) -> Tensor:
    """The index of the nearest codeword for each vector (chapter 11).

    `vectors` is [n, channels], `codebook` is [codes, channels] and the result is [n].
    """
    # |v − e|² = |v|² − 2 v·e + |e|², and |v|² is the same for every codeword.
    norms = codebook.square().sum(1)
    chunks = vectors.split(CHUNK if vectors.device.type == "cpu" else 256 * CHUNK)
    return torch.cat([norms.addmm(v, codebook.T, alpha=-2).min(1).indices for v in chunks])


def perplexity(counts: Tensor) -> float:
    """How many codewords are in effective use, given how often each was chosen (chapter 11)."""
    return float(torch.special.entr(counts / counts.sum()).sum().exp())


class Quantizer(nn.Module):
    """A codebook that learns by moving averages, a running k-means, and not by gradient."""

    codebook: Tensor
    use: Tensor

    def __init__(self, codes: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("codebook", torch.zeros(codes, channels))
        # Every codeword starts dead, so the first batch fills the codebook with real vectors.
        self.register_buffer("use", torch.zeros(codes))

    def forward(self, t: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Quantize `t` [batch, channels, time].

        Returns the quantized features, the commitment loss and the indices [batch, time].
        """
        t = t.float()
        with torch.no_grad(), torch.autocast(t.device.type, enabled=False):
            vectors = t.transpose(1, 2).flatten(0, 1)
            index = nearest_code(vectors, self.codebook)
            if self.training:
                self.learn(vectors, index)
            index = index.view(len(t), -1)
            quantized = self.codebook[index].transpose(1, 2).contiguous()
        error = quantized - t
        # Straight through: the value is the codeword's, the gradient goes to `t` unchanged.
        return t + error.detach(), error.square().mean(), index

    def learn(self, vectors: Tensor, index: Tensor) -> None:
        """Move each codeword toward the mean of the vectors that chose it; restart unused ones."""
        codes = len(self.codebook)
        share = codes / len(vectors)  # so that a use of 1 is a fair share
        counts = torch.zeros_like(self.use).index_add_(0, index, torch.ones_like(vectors[:, 0]))
        sums = torch.zeros_like(self.codebook).index_add_(0, index, vectors)
        total = DECAY * self.use[:, None] * self.codebook + (1 - DECAY) * share * sums
        use = DECAY * self.use + (1 - DECAY) * share * counts
        dead = use < DEAD
        fresh = vectors[torch.randint(len(vectors), (codes,), device=vectors.device)]
        self.codebook.copy_(torch.where(dead[:, None], fresh, total / use[:, None]))
        self.use.copy_(torch.where(dead, 5 * DEAD, use))
