"""Every layer uses these errors, limits, plug-in registries and readers of tables."""
