"""How newcomers learn, which is all that the engines differ in: in arrays, or as Mesa agents."""
