"""Runs any game's rules over many deals at once."""
