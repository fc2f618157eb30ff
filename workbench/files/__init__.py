"""Reading and writing files, with errors that name the place and the remedy."""
