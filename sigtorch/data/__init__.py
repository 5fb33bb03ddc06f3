"""Files to samples: folder layouts, manifests, decoding and the synthetic set."""
