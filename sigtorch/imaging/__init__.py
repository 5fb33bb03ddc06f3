"""Grey scans to ink, normalised images and skeletons."""
