"""Tools around a local Ollama. Each module is a console command; README.md lists them."""
