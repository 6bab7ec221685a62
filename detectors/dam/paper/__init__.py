"""The paper's method and its two baselines, as published."""
