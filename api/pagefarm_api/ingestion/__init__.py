"""Objects in a bucket become jobs. Notifications and listings meet in `Ingestion`."""
