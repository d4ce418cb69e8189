"""`demo`: the way of a change, on a throwaway repository and with a scripted model."""
