"""From a model's reply to typed blocks. The reply's own markup is never passed on."""
