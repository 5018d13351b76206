"""What it takes to run Byway as separate services. Not part of the installed package."""
