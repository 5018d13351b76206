"""The streets, water and parks that a map draws beneath the spots. They come from places alone."""
