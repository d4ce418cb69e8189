"""Budgets, outages and the loop breaker, and the gate that asks them all."""
