"""The MCP server and the pages: parse, call a function on an open graph, reply. Start at `hub`."""
