"""The `gamenight` command, one thin module per subcommand."""
