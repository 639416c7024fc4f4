"""Other libraries' interfaces over the core. They hold no game knowledge."""
