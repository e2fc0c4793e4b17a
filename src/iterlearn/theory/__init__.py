"""What a scenario must do on average, computed without simulating it."""
