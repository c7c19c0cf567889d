"""Asking a model: what it is told, how calls are rationed, and what is made of its replies."""
