"""The server behind `gamenight serve`. Its pages are in `static/`."""
