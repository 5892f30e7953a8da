"""The files in which RAW editors keep their settings. Each editor's module has `path_for` and `with_balance`."""
