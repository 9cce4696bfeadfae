"""MinerU's V1 API on top of the farm: each file of a parse job becomes a job of the farm."""
