"""What makes the agents that identify the best arm fast on many arms."""
