"""OAuth for clients and a login for the owner, both behind one passphrase."""
