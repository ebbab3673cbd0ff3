"""Forecasts become things to do: buy, reorder, transfer, mark down and reprice. Only `night` writes anything."""
