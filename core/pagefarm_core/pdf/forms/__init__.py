"""Annotations: form fields, typed notes and stamps."""
