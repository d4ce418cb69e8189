"""How things stand, as text for a phone. Reading only."""
