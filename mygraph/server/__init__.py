"""The MCP server and the pages: parse, call Memory, reply."""
