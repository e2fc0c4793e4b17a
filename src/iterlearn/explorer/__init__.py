"""`iterlearn explore`: a live page, served to this machine alone."""
