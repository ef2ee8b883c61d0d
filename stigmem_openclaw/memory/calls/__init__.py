"""The public calls of `Memory`, in a module for each job."""
