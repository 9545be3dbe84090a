"""What happens at each step of an agent's turn, whatever its host."""
