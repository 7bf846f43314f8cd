"""The methods, from arrays to arrays."""
