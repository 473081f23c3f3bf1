"""Messages and recordings in; checked, aligned blocks of samples out."""
