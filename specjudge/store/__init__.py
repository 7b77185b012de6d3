"""Everything under `.specjudge/`, and acks."""
