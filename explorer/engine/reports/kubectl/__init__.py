"""What kubectl would print of a history, at its end."""
