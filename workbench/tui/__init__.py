"""The Textual app. Screens show what the layers below work out."""
