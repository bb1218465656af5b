"""One module for each plugin. A filter yields the nodes that it refuses; a score is 0 to 100 for each feasible node."""
