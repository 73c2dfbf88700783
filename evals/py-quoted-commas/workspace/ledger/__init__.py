"""Reads files of expenses."""
