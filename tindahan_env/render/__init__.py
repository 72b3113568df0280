"""A deal as text or as a picture."""
