"""Telling a receiver that a job has ended, by the Standard Webhooks convention."""
