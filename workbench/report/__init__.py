"""How results look, for the commands and the screens alike. Colours are the terminal's own sixteen."""
