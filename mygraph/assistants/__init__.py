"""What assistants are given so that they can use mykg."""
