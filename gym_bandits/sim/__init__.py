"""The simulation loop, with its steppers, recorders and jobs."""
