"""What a screen shows, worked out as plain text and tables with no widget in it."""
