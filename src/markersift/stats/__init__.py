"""Statistics as pure functions of arrays, under their textbook names."""
