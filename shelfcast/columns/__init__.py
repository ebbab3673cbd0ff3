"""Columns: their values, their JSON keys and what their names mean."""
