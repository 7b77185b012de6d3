"""The bundled app and its specs: the demo, and the benchmark."""
