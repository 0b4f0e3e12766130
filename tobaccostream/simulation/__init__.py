"""Fields and flights whose plants are known, for tests, the sample and training."""
