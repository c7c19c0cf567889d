"""What assistants call at the turns of a conversation. Nothing here may block or break them."""
