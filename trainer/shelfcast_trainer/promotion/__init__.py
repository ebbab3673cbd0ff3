"""Whether tonight's data and tonight's model may go live."""
