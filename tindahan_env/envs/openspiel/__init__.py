"""The games as OpenSpiel sees them. Importing `tindahan_env.openspiel` registers them."""
