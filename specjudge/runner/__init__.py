"""What each command does, from reading the specs to storing the verdicts. It prints nothing."""
