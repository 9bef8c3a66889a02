"""From bytes to cells or arrays: a file for each kind of container."""
