"""The parts of a generation, a file each: replace, teach, then those in `Spec.phases`."""
