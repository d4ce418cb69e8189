"""Postgres: the embedded cluster, connections and migrations."""
