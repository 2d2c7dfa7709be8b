"""What only Python knows of a reproducer. The generator itself is fuzz/explain/repro_python.c."""
