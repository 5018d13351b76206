"""What Byway takes in: the fields, their rules, identities, and which city needs which record."""
