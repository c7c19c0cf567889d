"""Register mykg with an assistant, in files that are the user's and not ours."""
