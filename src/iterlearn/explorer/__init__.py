"""The live page of `iterlearn explore`, which is served to this machine alone."""
