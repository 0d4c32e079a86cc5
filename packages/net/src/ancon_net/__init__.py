"""Connections, replication, remote calls and prediction."""

__all__: list[str] = []
