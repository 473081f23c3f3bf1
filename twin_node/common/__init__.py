"""What every layer shares: blocks of samples, records, errors, and words for people."""
