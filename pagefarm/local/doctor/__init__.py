"""What `pagefarm doctor` checks."""
