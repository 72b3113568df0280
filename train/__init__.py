"""Everything that learns. Private: use `tindahan train`."""
