"""Threads, safe writing and size limits."""
