"""What this machine has for the scripts that the bundled recogniser lacks."""
