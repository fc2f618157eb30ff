"""The Textual app. Screens show what the layers below work out."""

import os

# Textual paints on a timer, and reads this at import. At its 60 a key can wait 17 ms for the next frame.
os.environ.setdefault("TEXTUAL_FPS", "240")
