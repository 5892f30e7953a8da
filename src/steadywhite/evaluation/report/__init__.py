"""An evaluation as files: one HTML page, CSV, JSON, LaTeX tables and PDF figures."""
