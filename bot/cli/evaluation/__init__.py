"""`eval`: a few small real tasks for the user's own models, on throwaway repositories."""
