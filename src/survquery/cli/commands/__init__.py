"""One module a command. Each defines ``command``, and imports numeric libraries only when it runs."""
