"""Weekly series inside the graph: from past units, prices and plans to the features of each coming week."""
