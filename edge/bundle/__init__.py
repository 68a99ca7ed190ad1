"""Model bundles: manifest, download, graph rewrites and inference sessions."""
