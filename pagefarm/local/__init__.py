"""Running on one machine: `convert` without servers, and `up` with them."""
