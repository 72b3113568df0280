"""The browser table. Private: only `tindahan serve` is public."""
