"""The questions that are about Tindahan alone."""
