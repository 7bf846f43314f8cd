"""`tss-simulation`: every caller on a simulated study."""
