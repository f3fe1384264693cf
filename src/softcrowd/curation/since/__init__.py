"""What a new round changed since an earlier audit."""
