"""The rules, and batches of deals that follow them. Private: import the public names from `tindahan_env`."""
