"""`check_agent` and its checks."""
