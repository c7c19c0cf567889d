"""The data that travels between the layers, and the rules for naming it."""
