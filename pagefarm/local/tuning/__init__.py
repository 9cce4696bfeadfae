"""What `pagefarm tune` measures."""
