"""Finding traces by what was said and done in them."""
