"""The parts of run.py. rows.py says what is measured, and contestants.py who takes part."""
