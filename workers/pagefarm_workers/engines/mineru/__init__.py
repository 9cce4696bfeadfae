"""The readers `mineru.<tier>`: MinerU's models, on a GPU or the CPU."""
