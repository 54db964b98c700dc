"""Paper 1 (Xie, Chen and Xu): adaptive data pruning and smoothness-inducing regularization."""
