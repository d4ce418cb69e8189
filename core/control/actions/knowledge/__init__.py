"""Acts on the wiki, the memory, skills and the search index."""
