"""From cells to a table: what each cell means, where the header and the samples are, and what describes them."""
