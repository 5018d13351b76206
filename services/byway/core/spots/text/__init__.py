"""What tags and titles say."""
