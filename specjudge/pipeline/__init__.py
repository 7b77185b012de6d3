"""The stages in order. They emit typed events, and print nothing."""
