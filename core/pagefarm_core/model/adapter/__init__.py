"""Makes typed blocks of other programs' forms: MinerU's blocks, and HTML."""
