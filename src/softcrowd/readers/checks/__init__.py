"""Signs that a file was misread, whatever its layout. Each check adds its doubts to the reading."""
