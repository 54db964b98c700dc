"""The book's exercises. A solution is written once: it is shown, folded, and CI checks it."""
