"""What curators' marks do to spots: hide, show, rename, exclude."""
