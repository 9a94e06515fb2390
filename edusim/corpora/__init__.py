"""Named corpora: registry, download and loaders."""
