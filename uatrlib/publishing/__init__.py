"""From the book's sources to a built site."""
