"""Labels, and how well a judge agrees with them."""
