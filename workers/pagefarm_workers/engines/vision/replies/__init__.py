"""From a model's reply to MinerU's raw blocks. The reply's own markup is never passed on."""
