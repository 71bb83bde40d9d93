"""What each panel shows, as plain data for the browser. The notebook and the report share these."""
