"""Junction counts to events, Psi and tests, as arrays."""
