"""The adapter's public calls, a class for each job. Each checks its arguments and delegates."""
