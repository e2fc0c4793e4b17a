"""What every layer needs: errors, limits, the plug-in registry and readers of tables."""
