"""States as people see them: tables, annotated pictures, the report and the preview."""
