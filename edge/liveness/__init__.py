"""Whether a face is a person or a picture of one."""
