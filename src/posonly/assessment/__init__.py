"""From any model's scores to what may be said of them."""
