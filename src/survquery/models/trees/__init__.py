"""The forest's stages: bin the predictors, grow trees, send rows down them, and read the leaves."""
