"""RAW editors' files of settings. Each editor's module has `path_for` and `with_balance`."""
