"""`dm-bench`: what the product costs on this board."""
