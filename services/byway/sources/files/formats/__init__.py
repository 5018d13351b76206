"""Each file format, read into tables of text cells."""
