"""How many items each generation hears: plain formulas, the theorems, and the cheapest."""
