"""The `pagefarm` command. Modules here import heavy packages only inside a command."""
