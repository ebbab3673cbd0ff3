"""The shop's trade: order lines, receipts and stock, as launch windows and weekly series."""
